"""Place names, ASCII-folded. Only a list can tell that kanada is whole and that konyada isn't."""

_PROVINCES = """
adana adiyaman afyon afyonkarahisar agri aksaray amasya ankara antalya antep ardahan artvin aydin
balikesir bartin batman bayburt bilecik bingol bitlis bolu burdur bursa canakkale cankiri corum
denizli diyarbakir duzce edirne elazig erzincan erzurum eskisehir gaziantep giresun gumushane
hakkari hatay igdir isparta istanbul izmir kahramanmaras karabuk karaman kars kastamonu kayseri
kilis kirikkale kirklareli kirsehir kocaeli konya kutahya malatya manisa maras mardin mersin mugla
mus nevsehir nigde ordu osmaniye rize sakarya samsun sanliurfa siirt sinop sirnak sivas tekirdag
tokat trabzon tunceli urfa usak van yalova yozgat zonguldak
"""
_TOWNS = """
adapazari alacati alanya antakya atasehir avcilar ayvalik bagcilar bakirkoy bandirma bergama
besiktas beykoz beylikduzu beyoglu bodrum bornova bozcaada buca buyukada cankaya cesme cizre corlu
dalaman datca didim edremit eminonu eregli esenler esenyurt fatih fethiye foca gebze gelibolu
gokceada iskenderun izmit kadikoy kapadokya karsiyaka kartal kecioren kemer kizilay kusadasi
luleburgaz maltepe manavgat marmaris mudanya nazilli pamukkale pendik safranbolu sapanca sariyer
silifke silivri sisli taksim tarsus tuzla umraniye urla uskudar yenimahalle zeytinburnu
"""
_COUNTRIES = """
afganistan almanya amerika andorra angola arabistan arjantin arnavutluk avustralya avusturya
azerbaycan bahreyn banglades belarus belcika bolivya bosna botsvana brezilya bulgaristan burundi
butan cekya cezayir cibuti cin danimarka ekvador endonezya eritre ermenistan estonya etiyopya fas
fiji filipinler filistin finlandiya fransa gambiya gana gine grenada guatemala gurcistan haiti
hindistan hirvatistan hollanda ingiltere irak iran irlanda iskocya ispanya israil isvec isvicre
italya izlanda jamaika japonya kambocya kamerun kanada karadag katar kazakistan kenya kibris
kirgizistan kolombiya kongo kore kosova kostarika kuba kuveyt letonya liberya libya litvanya lubnan
luksemburg macaristan makedonya maldivler malezya mali malta meksika misir mogolistan moldova monako
moritanya namibya nepal nijerya nikaragua norvec ozbekistan pakistan panama peru polonya portekiz
romanya ruanda rusya senegal sili singapur sirbistan slovakya slovenya somali sudan suriye
tacikistan tanzanya tayland tayvan tunus turkiye turkmenistan uganda ukrayna umman urdun venezuela
vietnam yemen yunanistan zambiya zelanda zimbabve
"""
_ABROAD = """
amsterdam atina atlanta baku barselona belgrad berlin bruksel budapeste bukres
cenevre cidde doha dresden dubai dublin floransa florida frankfurt girne granada hamburg helsinki
kahire kopenhag lefkosa lizbon londra madrid marsilya medine mekke miami milano moskova munih napoli
nevada oslo paris pekin prag roma saraybosna selanik sofya tahran tiflis tokyo toronto uskup varsova
venedik viyana zurih
"""
# These are also ordinary words, people or clubs, alone or with a suffix.
_AMBIGUOUS = """
afyon agri avcilar aydin batman besiktas bolu butan cesme cin fas fatih gana gine kars karsiyaka
kartal kemer kizilay kuba mali medine misir mus ordu sili sisli sudan taksim tokat umman usak van
yemen
"""
PLACES = frozenset((_PROVINCES + _TOWNS + _ABROAD + _COUNTRIES).split())
CITIES = sorted(PLACES.difference(_COUNTRIES.split(), _AMBIGUOUS.split()))
COUNTRIES = sorted(PLACES.difference(CITIES, _AMBIGUOUS.split()))
