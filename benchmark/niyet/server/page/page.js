// Sends a message to /predict, and shows the answer. Names and texts only ever become text nodes.
"use strict";

const WORDS = {
  en: {
    language: "English",
    facts: "{intents} intents, learned from {rows} rows. It falls back below a confidence of {threshold}.",
    token: "Token", message: "Message", send: "Classify",
    intent: "Intent", confidence: "Confidence", entity: "Entity", span: "Text", value: "Value",
    role: "role: {name}", group: "group: {name}",
    no_entities: "No entities were found.",
    answered: "The intent is {intent}, with a confidence of {confidence}.",
    fallback: "The model falls back ({reason}). {why}",
    empty: "The message has nothing visible.",
    unknown_characters: "The message has only emoji, punctuation or a script that the model wasn't trained on.",
    single_letter: "The message is a single letter.",
    gibberish: "The message looks like random keys.",
    unfamiliar: "The message shares too little with the training rows.",
    out_of_scope: "The message is like the out-of-scope rows.",
    negated: "The message asks not to do what this intent's rows ask for.",
    low_confidence: "Its confidence is below the threshold.",
    needs_token: "This server needs its token, which was set in NIYET_TOKEN.",
    wrong_token: "The token is wrong.",
    unreachable: "The server doesn't answer. Is niyet serve still running?",
    refused: "The server gave the error {status}: {detail}",
  },
  tr: {
    language: "Türkçe",
    facts: "{rows} satırdan öğrenilmiş {intents} niyet. Güven {threshold} eşiğinin altındaysa yanıt verilmez.",
    token: "Erişim anahtarı", message: "Mesaj", send: "Sınıflandır",
    intent: "Niyet", confidence: "Güven", entity: "Varlık", span: "Metin", value: "Değer",
    role: "rol: {name}", group: "grup: {name}",
    no_entities: "Varlık bulunamadı.",
    answered: "Niyet {intent}; güven {confidence}.",
    fallback: "Model yanıt vermiyor ({reason}). {why}",
    empty: "Mesajda görünür bir şey yok.",
    unknown_characters: "Mesajda yalnızca emoji, noktalama ya da modelin eğitilmediği bir alfabe var.",
    single_letter: "Mesaj tek harften oluşuyor.",
    gibberish: "Mesaj rastgele basılmış tuşlara benziyor.",
    unfamiliar: "Mesajın eğitim satırlarıyla ortak yanı çok az.",
    out_of_scope: "Mesaj kapsam dışı satırlara benziyor.",
    negated: "Mesaj, bu niyetin satırlarında istenen şeyin yapılmamasını istiyor.",
    low_confidence: "Güven, eşiğin altında.",
    needs_token: "Bu sunucu, NIYET_TOKEN ile belirlenen erişim anahtarını istiyor.",
    wrong_token: "Erişim anahtarı yanlış.",
    unreachable: "Sunucu yanıt vermiyor. niyet serve hâlâ çalışıyor mu?",
    refused: "Sunucu {status} hatası verdi: {detail}",
  },
};
const TOP = 5;
const state = { lang: navigator.language.startsWith("tr") ? "tr" : "en", model: null, prediction: null, problem: null };

const part = (id) => document.getElementById(id);
const otherLanguage = () => (state.lang === "en" ? "tr" : "en");
const say = (key, blanks) => (WORDS[state.lang][key] ?? "").replace(/\{(\w+)\}/g, (_, name) => blanks[name]);
const number = (value, digits = 3) => value.toLocaleString(state.lang, { minimumFractionDigits: digits, maximumFractionDigits: digits });

// Gives the body, or else a problem: a phrase and its blanks. The token stays in its field alone.
async function call(route, body) {
  const token = part("token").value.trim();
  if (/[^!-~]/.test(token)) return { problem: ["wrong_token"] };
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  try {
    const response = await fetch(route, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    if (response.status === 401) return { problem: [token ? "wrong_token" : "needs_token"] };
    const found = await response.json();
    return response.ok ? { found } : { problem: ["refused", { status: response.status, detail: found.detail }] };
  } catch {
    return { problem: ["unreachable"] };
  }
}

// The model is asked for each time, since the server may have been started again with another.
let latest = 0;
async function update(text) {
  const turn = ++latest;
  const [model, answer] = await Promise.all([call("model"), text == null ? {} : call("predict", { text, top: TOP })]);
  if (turn !== latest) return;
  Object.assign(state, { model: model.found, prediction: answer.found, problem: answer.problem ?? model.problem });
  draw();
  if (!state.problem?.[0].endsWith("_token")) return;
  part("locked").hidden = false;
  part("token").focus();
}

function fill(table, rows) {
  const [body] = part(table).tBodies;
  body.replaceChildren();
  for (const cells of rows) {
    const row = body.insertRow();
    for (const content of cells) row.insertCell().append(...[content].flat());
  }
  part(table).hidden = !rows.length;
}

function drawAnswer({ text, intent, confidence, fallback, reason, top, entities }) {
  const meter = (value) => Object.assign(document.createElement("meter"), { value });
  const kind = (entity) => [entity.type, ...["role", "group"].filter((key) => entity[key]).map((key) => say(key, { name: entity[key] }))];
  const letters = [...text]; // the server counts code points, where a string's slice counts an emoji twice
  part("asked").textContent = text;
  part("verdict").className = fallback ? "fallback" : "";
  part("verdict").textContent = fallback ? say("fallback", { reason, why: say(reason) }) : say("answered", { intent, confidence: number(confidence) });
  fill("intents", top.map((one) => [one.intent, [meter(one.confidence), number(one.confidence)]]));
  fill("entities", entities.map((one) => {
    const span = letters.slice(one.start, one.end).join("");
    return [kind(one).join(", "), span, one.value ?? span];
  }));
  part("no-entities").hidden = entities.length > 0;
}

function draw() {
  const { model, prediction, problem } = state;
  document.documentElement.lang = state.lang;
  document.title = model ? `${model.name} · Niyet` : "Niyet";
  for (const element of document.querySelectorAll("[data-say]")) element.textContent = say(element.dataset.say);
  Object.assign(part("lang"), { lang: otherLanguage(), textContent: WORDS[otherLanguage()].language });
  part("name").textContent = model?.name ?? "Niyet";
  part("facts").textContent = model ? say("facts", {
    intents: number(model.intents.length, 0), rows: number(model.rows, 0), threshold: number(model.threshold),
  }) : "";
  Object.assign(part("problem"), { hidden: !problem, textContent: problem ? say(...problem) : "" });
  part("answer").hidden = !prediction;
  if (prediction) drawAnswer(prediction);
}

part("lang").addEventListener("click", () => {
  state.lang = otherLanguage();
  draw();
});
document.forms[0].addEventListener("submit", (event) => {
  event.preventDefault();
  update(part("message").value || null); // with no message, it only tries the token
});
draw();
update(null);
