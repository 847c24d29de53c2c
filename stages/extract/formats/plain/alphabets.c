#include "stages/extract/formats/plain/alphabets.h"

#define OUTER_SIGNS "€£¥¢§©®™°±²³µ¼½¾×÷«»‹›‚„“”¡¿•†‰¶"
#define INNER_SIGNS "‘’´–—…·\u00a0\u00ad"
#define LAST_LETTER 0xe7f /* of Thai */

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
    /* A database asks for each letter of each cell in each charset, too often to search the alphabets. */
    static guint8 places[LAST_LETTER + 1][DS_ALPHABETS]; /* from 1 */
    static gsize is_filled;
    if (g_once_init_enter(&is_filled)) {
        for (guint i = 0; i < DS_ALPHABETS; i++) {
            guint8 place = 1;
            for (const char *at = ds_alphabets[i].letters; *at; at = g_utf8_next_char(at), place++) {
                gunichar small = g_utf8_get_char(at), capital = g_unichar_toupper(small);
                places[small][i] = place;
                if (g_unichar_tolower(capital) == small)
                    places[capital][i] = place;
            }
        }
        g_once_init_leave(&is_filled, TRUE);
    }
    return letter <= LAST_LETTER ? places[letter][alphabet - ds_alphabets] - 1 : -1;
}

gboolean ds_is_fitting_sign(gunichar character, gboolean inside)
{
    return g_utf8_strchr(INNER_SIGNS, -1, character) || (!inside && g_utf8_strchr(OUTER_SIGNS, -1, character));
}
