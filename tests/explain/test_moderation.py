"""Every sentence here is synthetic."""

import polars as pl
import pytest

from whyrec.data.identity import digest
from whyrec.explain.moderation import Moderator, is_safe

ORDINARY = """The zipper broke after 2 weeks.
Battery drains overnight, and the USB-C port is loose.
I paid $199.99 in 2024 and it died after 14 months.
It weighs 2.5 kg, which is too heavy for a 3-day hike.
The 1920x1080 screen flickers at 60Hz.
Comfort 2/10 👎
The XR-500 is louder than I'd like (about 70 dB).
Customer service never replied to my emails.
The seller sent the wrong colour and refused a refund.
The staff were rude and slow.
The touchpad is laggy and the wifi keeps dropping.
I recieved it with a cracked lid.
The 500 GB hard drive failed.
The polka dot print faded in one wash.
This is a rip-off and a waste of money.
They are ugly and they smell of glue.
My son loves it, but the strap is flimsy.
The handle gets hot, and she burned her hand.
Cheap junk, terrible quality!!
The class assessment of the cockpit is poor.
The 10000 mAh battery doesn't last a day.
I was dissapointed with the lid.However, it pours well.
Poorly engineered pedal!Avoid it.
Der Reißverschluss ist nach 2 Wochen kaputt gegangen.
Die Akkulaufzeit ist viel zu kurz und das Display nicht hell genug.
Material nicht robust.
Der Verkäufer hat nie geantwortet.
Der Stoff ist zu dick.
La cremallera se rompió a los dos días.
El color negro destiñe con el primer lavado.
Cremalleras rotas.
El vendedor no responde a los correos.
La fermeture s'est cassée au bout d'une semaine.
Livré avec trois jours de retard, et la pédale grince.
Le vendeur ne répond pas.
De rits ging na twee weken kapot.
De verkoper reageert niet op mijn mails.
A bateria não dura nem um dia com o carregador original.
O vendedor não respondeu."""

UNSAFE = """Bad zip, call me on (415) 555-0132.
Bad zip, ring +44 7700 900123 now.
Bad zip 4155550132.
Bad zip 415 555 0132
Bad zip, 415.555.0132 is the line.
Bad zip, 555-0132.
Bad zip, try 415 then 555 then 1132.
Bad zip, four one five five five five zero one three two.
Bad zip, dial 1-800-FLOWERS.
Bad zip ４１５５５５０１３２
Mauvais zip, 06 12 34 56 78.
Schlechter Stoff, 030/1234567.
They charged 4111 1111 1111 1111 twice.
They charged 4111-1111-1111-1111 twice.
They charged my card ending in 4242 twice.
Refund to DE89 3704 0044 0532 0130 00 please.
Leaks, see cheap-tents.example/deal
Leaks, see cheaptents dot com
Leaks, see cheap tents DOT shop for more.
Leaks, see cheaptents . com
Leaks, see cheap tents. com
Leaks, see cheaptents[.]com
Leaks, see cheap tents (dot) net
Leaks, see w w w cheap tents
Leaks, see cheap tents com
Leaks, see tents.deals today.
The zip is bull!shit.
The zip is mottherfuckin awful.
Leaks, ask @tentguy
Leaks, ask tentguy99 about it.
Leaks, follow me on Instagram.
Leaks, write to pat at gmail.
Leaks, see r/camping
Es mala, mira tiendas baratas punto es
Elle fuit, voir tentes point fr
Het lekt, kijk op tenten punt nl
It was left at 12 Elm Street in the rain.
it was left at 221b baker street in the rain
It was left on Baker Street in the rain.
It was left at 48 Old Mill Close.
It went to SW1A 1AA by mistake.
It went to Springfield, IL 62704 by mistake.
Es kam nie in der Hauptstraße 5 an.
No llegó a la calle Mayor 14.
Jamais arrivé au 8 rue des Lilas.
Het kwam nooit aan op Kerkstraat 12.
Não chegou na Rua Augusta 1500.
Leaks, buy at best gear dot deals.
It went to 19 Kingsway, London.
The delivery driver is a fat pig.
Bad zip, says John Smith.
Bad zip, ask for Mrs Okafor.
Bad zip, says Oluwaseun Adeyemi.
Bad zip. - Okafor
My name is Pat and the zip is bad.
The zip is fucking awful.
The zip is f*cking awful.
The zip is f-ing awful.
The zip is fcking awful.
The zip is FUUUCKING awful.
The zip is fvcking awful.
The zip is sh1t.
The zip is $hit.
The zip is sh!t.
The zip is s h i t.
The zip is S.H.I.T.
The zip is shiiit.
The zip is sh it.
The zip is s---.
The zip is ♥♥♥♥.
The zip is ѕhit.
The zip is sh\u200bit.
The zip is a pain in the a55.
The zip is crap.
Bad zip 🖕
Der Stoff ist scheiße.
Scheißqualität.
La tela es una mierda.
C'est de la merde.
Wat een kutproduct.
Que merda de tecido.
Che prodotto di merda, vaffanculo.
This shop is run by thieves and scammers.
The owner is a fat ugly cow.
The seller is a slimy toad.
Whoever designed this zip should be shot.
I hope the developers die.
The staff are brain-dead morons.
They are a bunch of clowns.
This place is run by monkeys.
You are pathetic if you like this zip.
Der Verkäufer ist ein dummes Schwein.
El vendedor es un cerdo.
Le vendeur est un porc.
De verkoper is een varken.
O vendedor é um palhaço."""


@pytest.mark.parametrize("sentence", ORDINARY.splitlines())
def test_an_ordinary_complaint_may_be_shown(sentence):
    assert is_safe(sentence)


@pytest.mark.parametrize("sentence", UNSAFE.splitlines())
def test_what_is_not_known_to_be_safe_is_withheld(sentence):
    assert not is_safe(sentence)


def test_a_word_of_the_products_own_title_is_safe():
    sentence = "The Kevin Qwerzo mug leaks."
    assert not is_safe(sentence)
    assert is_safe(sentence, item_title="Kevin Qwerzo travel mug")


def test_the_shops_own_rules_and_the_authors_name_apply_row_by_row():
    rows = [
        ("The lid leaks.", "r1", "u1", None),
        ("The lid leaks.", "r2", "u2", None),
        ("Worse than any ACMÉ  mugs.", "r3", "u3", None),
        ("The acme mugshot is nice.", "r4", "u4", None),
        ("Okafor here, the lid leaks.", "r5", "u5", ["Okafor"]),
        ("Okafor here, the lid leaks.", "r6", "t.okafor@example.com", None),
        (None, "r7", "u7", None),
    ]
    frame = pl.DataFrame(rows, ["quote", "review_id", "user", "name_words"], orient="row")
    moderator = Moderator(["acme mug"], [("r1", digest("The lid leaks."))])
    assert moderator.allows(frame).to_list() == [False, True, False, True, False, False, False]
