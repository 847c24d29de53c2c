#include "stages/extract/formats/plain/alphabets.h"

#define OUTER_SIGNS "€£¥¢§©®™°±²³µ¼½¾×÷«»‹›‚„“”¡¿•†‰¶"
#define INNER_SIGNS "‘’´–—…·\u00a0\u00ad"

const DsAlphabet ds_alphabets[DS_ALPHABETS] = {
    {" fr ", "éàèêçôîâùûïëœüæÿ", 0},
    {" de ", "üäößé", 0},
    {" es gl ", "óíáéñúºªü", 0},
    {" pt ", "ãçáéíóêõúâàôºªü", 0},
    {" it ", "àèùòìéó", 0},
    {" ca ", "óéàíèçòúïü", 1},
    {" nl af ", "ëéïèöü", 1},
    {" da no nn ", "åøæéóô", 1},
    {" sv fi ", "äöåéüšž", 0},
    {" is fo ", "ðáíþóæöúéýø", 3},
    {" pl ", "łęąóżśćńź", 1},
    {" cs ", "íáéěýžčřšůúňťďó", 1},
    {" sk ", "áíýčéžšúťľôňóďäĺŕ", 2},
    {" hr bs sl sr ", "čšžćđ", 2},
    {" hu ", "éáöóőíüúű", 1},
    {" ro ", "ăţşîâ", 2},
    {" tr az ", "ıüşçğöİâîû", 1},
    {" lt ", "ėšųįžąūčę", 0},
    {" lv ", "āēīšūņļžķģč", 0},
    {" et ", "äõüöšž", 3},
    {" ru bg ", "оеаинтсрвлкмдпуяыьгзбчйхжшюцщэфёъ", 0},
    {" uk be ", "оаніиверткслудмпязьбгчхцйжюшїєщфўыэґё", 2},
    {" sr mk ", "аиоенрстјвукдмплзгбчшцћжњхљђфџќѓѕ", 3},
    {" el ", "αοτενιρσκπμυληςάίόέγδήωύχθφώβξζψϊϋΐ", 1},
    {" he ", "יוהלרתאמבנשעםדקחפכסןגצטזךףץ", 1},
    {" ar fa ur ", "اليمنورتبةدعسفهكقأحجشطصىخإزضذثغئءظؤآپگچکژ\u064e\u064f\u0650\u0651\u0652\u064b", 1},
    {" th ", "านร่อกเง้มยลวัีดทิสตะปบคหแพขจใไื็ชุูำ์โึถผศซธณษญภฟฐฉฝฮๆ๊๋ฤฏฎฒฬฑฆ", 3},
};

int ds_alphabet_rank(const DsAlphabet *alphabet, gunichar letter)
{
    /* The small letter of Turkish İ is ASCII. */
    const char *found = g_utf8_strchr(alphabet->letters, -1, letter == 0x130 ? letter : g_unichar_tolower(letter));
    return found ? (int)g_utf8_pointer_to_offset(alphabet->letters, found) : -1;
}

gboolean ds_is_fitting_sign(gunichar character, gboolean inside)
{
    return g_utf8_strchr(INNER_SIGNS, -1, character) || (!inside && g_utf8_strchr(OUTER_SIGNS, -1, character));
}
