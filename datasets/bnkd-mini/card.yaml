description: >-
  Model-written and model-labelled. This is not the thesis's data, and its scores can't be compared
  with the thesis's. A slice of bnkd-synth: 20 intents of 15 rows.
format_version: 1
source: Evenly spaced rows of 20 common intents of bnkd-synth
license: CC BY 4.0, https://creativecommons.org/licenses/by/4.0/
written_by: a language model, one utterance at a time
labelled_by: the same model, which wrote each row for its intent
model_written: true
drawn_from: bnkd-synth
files: [rows.jsonl]
contrast_pairs: contrast_pairs.jsonl
fingerprint: 0ec4730b5a84531397cadd34b2b6018c
intent_descriptions:
  atm_karti_yuttu: An ATM kept their card, whatever reason it gave (a fault, a timeout, security).
  bakiye_sorgulama: Asks how much money is in their TL current account.
  baskasina_para_gonderme: Wants to send TL now within Türkiye by IBAN, account number or saved recipient, to another person or to their own account at another bank.
  canli_destege_baglanma: Wants a human agent to take over this chat from the assistant, naming no other need.
  doviz_kuru_sorgulama: Asks the bank's current buy or sell rate for a foreign currency, not the gap between the two.
  fatura_odeme: Wants to pay a utility, phone or internet bill now, once.
  fatura_talimati_verme: Wants a utility, phone or internet bill that has no automatic payment order here paid automatically from now on.
  giden_transfer_ulasmadi: A domestic transfer they sent is pending or has not reached the recipient; it has not come back, no security review is mentioned and they do not ask to cancel it.
  hesap_hareketleri: Wants to look through recent or past movements of a current account; no official document is asked for.
  iban_ogrenme: Wants to learn or share their own IBAN or account number (not for a sender abroad).
  ihtiyac_kredisi_basvuru: Wants to apply for a personal loan (ihtiyaç kredisi, or a loan of no stated kind), also under a loan offer; not to pay off other banks.
  kart_borcu_odeme: Wants to make a payment now on their own credit card at this bank, or asks how to pay it.
  kart_borcu_sorgulama: Asks how much they owe on the credit card in total or for this statement (not the minimum, nor future instalments alone).
  kart_limit_artirma: Wants the main credit card's limit raised permanently.
  kart_limit_sorgulama: Asks what their credit card's total or remaining spending limit is.
  kart_sifresi_belirleme: "Wants to set a card PIN: a first one, a change or in place of a forgotten one; it is not locked."
  kayip_calinti_kart: Their card is lost or stolen, even if somebody has since used it; reports it or wants it cancelled and replaced.
  kredi_karti_basvuru: Wants to apply for a new main credit card, or asks how or on what conditions one gets it.
  kredi_karti_kapatma: Wants their main credit card closed for good, not because of loss or fraud.
  mobil_sifre_unuttum: Has forgotten the mobile or internet banking password and needs a reset; access is not locked.
