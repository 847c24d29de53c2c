#include "stages/extract/formats/office_xml/number_format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stages/extract/formats/office_xml/format_code.h"

#define SIGNIFICANT_DIGITS 15
#define GENERAL_DECIMALS 10
#define MOST_TYPED_DECIMALS 8
#define SECONDS_A_DAY 86400
#define DAYS_FROM_1900_TO_1904 1462
#define DAYS_FROM_1900_TO_10000 2958466
#define JULIAN_DAY_OF_1899_12_30 693594

typedef struct {
    guint number, year, month, of_month;
} Day;

struct DsNumberFormats {
    GHashTable *codes; /* id to DsFormatCode */
    gboolean from_1904;
    GString *shown, *plain;
    gboolean is_date; /* what was shown last, or a time */
    Day shown_day;    /* zeroed if there was none */
};

/* The value 0.DIGITS times ten to the power `point`. Spreadsheets round in decimal, so 1.005 is shown as 1.01. */
typedef struct {
    char digits[24];
    int count; /* without trailing zeros, so 0 for zero */
    int point;
} Decimal;

/* A range of a section's tokens. */
typedef struct {
    const DsCodeToken *begin, *end;
} Tokens;

static void drop_trailing_zeros(Decimal *decimal)
{
    while (decimal->count && decimal->digits[decimal->count - 1] == '0')
        decimal->count--;
    if (!decimal->count)
        decimal->point = 0;
}

static Decimal decimal_of(double magnitude)
{
    Decimal decimal = {0};
    /* Most cells hold a few decimals at most, and these need no printf. */
    int places = magnitude < 1e11 ? 4 : 0;
    double unit = places ? 1e4 : 1;
    guint64 whole = magnitude < 9e15 ? (guint64)llround(magnitude * unit) : 0;
    if ((double)whole / unit == magnitude) {
        char *end = decimal.digits + sizeof decimal.digits, *start = end;
        for (; whole; whole /= 10)
            *--start = (char)('0' + whole % 10);
        decimal.count = (int)(end - start);
        memmove(decimal.digits, start, decimal.count);
        decimal.point = decimal.count - places;
    } else {
        char printed[32];
        g_ascii_formatd(printed, sizeof printed, "%.14e", magnitude);
        decimal.digits[0] = printed[0];
        memcpy(decimal.digits + 1, printed + 2, SIGNIFICANT_DIGITS - 1);
        decimal.count = SIGNIFICANT_DIGITS;
        decimal.point = (int)g_ascii_strtoll(printed + SIGNIFICANT_DIGITS + 2, NULL, 10) + 1;
    }
    drop_trailing_zeros(&decimal);
    return decimal;
}

static void round_to(Decimal *decimal, int places)
{
    int kept = decimal->point + places;
    if (kept >= decimal->count)
        return;
    gboolean up = kept >= 0 && decimal->digits[kept] >= '5';
    decimal->count = MAX(kept, 0);
    while (up && decimal->count && decimal->digits[decimal->count - 1] == '9')
        decimal->count--;
    if (up && decimal->count)
        decimal->digits[decimal->count - 1]++;
    else if (up)
        *decimal = (Decimal){"1", 1, decimal->point + 1};
    drop_trailing_zeros(decimal);
}

/* The digit that counts ten to the power `power`. */
static char digit_at(const Decimal *decimal, int power)
{
    int index = decimal->point - 1 - power;
    return index >= 0 && index < decimal->count ? decimal->digits[index] : '0';
}

static void show_general(GString *shown, Decimal decimal)
{
    int exponent = decimal.point > 20 || decimal.point < -8 ? decimal.point - 1 : 0;
    decimal.point -= exponent;
    if (!exponent)
        round_to(&decimal, GENERAL_DECIMALS);
    for (int power = MAX(decimal.point - 1, 0); power >= MIN(decimal.point - decimal.count, 0); power--) {
        if (power == -1)
            g_string_append_c(shown, '.');
        g_string_append_c(shown, digit_at(&decimal, power));
    }
    if (exponent)
        g_string_append_printf(shown, "E%+03d", exponent);
}

static const DsCodeToken *find(Tokens tokens, DsCodeKind kind)
{
    while (tokens.begin < tokens.end && tokens.begin->kind != kind)
        tokens.begin++;
    return tokens.begin;
}

static int count_digits(Tokens tokens)
{
    int count = 0;
    for (const DsCodeToken *token = tokens.begin; token < tokens.end; token++)
        count += token->kind == DS_CODE_DIGIT;
    return count;
}

static void show_literal(GString *shown, const DsCodeToken *token)
{
    if (token->kind != DS_CODE_LITERAL && token->kind != DS_CODE_POINT)
        return;
    if (token->symbol != ' ' || (shown->len && shown->str[shown->len - 1] != ' '))
        g_string_append_unichar(shown, token->symbol);
}

static void show_digit(GString *shown, const Decimal *decimal, int power, gboolean grouped)
{
    g_string_append_c(shown, digit_at(decimal, power));
    if (grouped && power && power % 3 == 0)
        g_string_append_c(shown, ',');
}

/* The first placeholder takes all the digits that have none of their own. */
static void show_integer(GString *shown, Tokens tokens, const Decimal *decimal, gboolean grouped)
{
    int places = count_digits(tokens);
    int next = MAX(decimal->point, places) - 1;
    gboolean padding = FALSE;
    for (const DsCodeToken *token = tokens.begin; token < tokens.end; token++) {
        show_literal(shown, token);
        if (token->kind != DS_CODE_DIGIT)
            continue;
        padding |= token->symbol == '0';
        for (places--; next >= places; next--) {
            if (padding || next < decimal->point)
                show_digit(shown, decimal, next, grouped);
        }
    }
    for (; next >= 0; next--)
        show_digit(shown, decimal, next, grouped);
}

static void show_decimals(GString *shown, Tokens tokens, const Decimal *decimal)
{
    int power = 0;
    for (const DsCodeToken *token = tokens.begin; token < tokens.end; token++) {
        show_literal(shown, token);
        if (token->kind == DS_CODE_DIGIT && (--power >= decimal->point - decimal->count || token->symbol == '0'))
            g_string_append_c(shown, digit_at(decimal, power));
    }
}

/* Returns whether it was rounded to zero. */
static gboolean show_number(GString *shown, const DsCodeSection *section, Tokens tokens, double magnitude)
{
    Tokens exponent = {find(tokens, DS_CODE_EXPONENT), tokens.end};
    Tokens decimals = {find((Tokens){tokens.begin, exponent.begin}, DS_CODE_POINT), exponent.begin};
    Tokens integer = {tokens.begin, decimals.begin};
    Decimal decimal = decimal_of(magnitude);
    decimal.point += decimal.count ? section->scale : 0;
    int power = 0;
    if (exponent.begin < exponent.end && decimal.count) {
        int step = MAX(count_digits(integer), 1);
        power = (int)floor((decimal.point - 1.0) / step) * step;
        round_to(&decimal, count_digits(decimals) - power);
        power = (int)floor((decimal.point - 1.0) / step) * step;
        decimal.point -= power;
    }
    round_to(&decimal, count_digits(decimals));
    show_integer(shown, integer, &decimal, section->grouped);
    show_decimals(shown, decimals, &decimal);
    if (exponent.begin < exponent.end) {
        g_string_append(shown, power < 0 ? "E-" : exponent.begin->symbol == '+' ? "E+" : "E");
        Decimal digits = decimal_of(abs(power));
        show_integer(shown, exponent, &digits, FALSE);
    }
    return decimal.count == 0;
}

/* The best denominator up to `most`, among the convergents of the continued fraction and the step before the next. */
static double best_denominator(double fraction, double most)
{
    double before = 0, best = 1;
    for (double rest = fraction; rest > 1e-9;) {
        double term = floor(1 / rest);
        if (term * best + before > most) {
            double other = floor((most - before) / best) * best + before;
            return other >= 1 &&
                           fabs(remainder(fraction * other, 1)) / other < fabs(remainder(fraction * best, 1)) / best
                       ? other
                       : best;
        }
        double next = term * best + before;
        before = best;
        best = next;
        rest = 1 / rest - term;
    }
    return best;
}

static void show_fraction(GString *shown, Tokens tokens, double magnitude)
{
    const DsCodeToken *slash = find(tokens, DS_CODE_SLASH);
    Tokens integer = {tokens.begin, slash}, after = {slash, tokens.end};
    while (integer.end > integer.begin && integer.end[-1].kind == DS_CODE_DIGIT)
        integer.end--;
    double most = pow(10, CLAMP(count_digits(after), 1, 7)) - 1;
    double denominator = slash->width ? slash->width : best_denominator(fmod(magnitude, 1), most);
    double numerator = round(magnitude * denominator);
    double whole = count_digits(integer) ? floor(numerator / denominator) : 0;
    numerator -= whole * denominator;
    Decimal decimal = decimal_of(whole);
    show_integer(shown, integer, &decimal, FALSE);
    if (numerator > 0)
        g_string_append_printf(shown, "%.0f/%.0f", numerator, denominator);
    else if (whole == 0)
        g_string_append_c(shown, '0');
    for (const DsCodeToken *token = slash; token < tokens.end; token++)
        show_literal(shown, token);
}

static void show_padded(GString *shown, guint64 number, guint width)
{
    char digits[20];
    gsize count = 0;
    for (; number || count < width; number /= 10)
        digits[count++] = (char)('0' + number % 10);
    while (count)
        g_string_append_c(shown, digits[--count]);
}

static void show_name(GString *shown, const char *name, guint width)
{
    g_string_append_len(shown, name, width == 3 ? 3 : -1);
}

/* Day 60 is 29 February 1900, which never was. */
static Day day_of(guint number)
{
    GDate date = {0};
    g_date_set_julian(&date, JULIAN_DAY_OF_1899_12_30 + number + (number < 60));
    return (Day){number, g_date_get_year(&date), g_date_get_month(&date), number == 60 ? 29 : g_date_get_day(&date)};
}

static void show_day_part(GString *shown, const DsCodeToken *token, const Day *day)
{
    static const char *const months[] = {"January", "February", "March",     "April",   "May",      "June",
                                         "July",    "August",   "September", "October", "November", "December"};
    static const char *const weekdays[] = {"Saturday",  "Sunday",   "Monday", "Tuesday",
                                           "Wednesday", "Thursday", "Friday"};
    guint month = day->month;
    if (token->symbol == 'y')
        show_padded(shown, day->year % (token->width > 2 ? 10000 : 100), 2);
    else if (token->width <= 2)
        show_padded(shown, token->symbol == 'm' ? month : day->of_month, token->width);
    else if (token->symbol == 'd')
        show_name(shown, weekdays[day->number % 7], token->width);
    else if (token->width == 5)
        g_string_append_c(shown, months[month - 1][0]);
    else
        show_name(shown, months[month - 1], token->width);
}

static void show_date(DsNumberFormats *formats, const DsCodeSection *section, Tokens tokens, double days)
{
    formats->is_date = TRUE;
    guint64 ticks_a_second = 1;
    for (int places = MIN(count_digits(tokens), 3); places--;)
        ticks_a_second *= 10;
    guint64 ticks = (guint64)llround(days * SECONDS_A_DAY * (double)ticks_a_second);
    guint64 seconds = ticks / ticks_a_second;
    for (const DsCodeToken *token = tokens.begin; token < tokens.end; token++) {
        guint64 count = seconds / (token->symbol == 'h' ? 3600 : token->symbol == 'n' ? 60 : 1);
        if (token->kind == DS_CODE_DIGIT) {
            ticks = ticks % ticks_a_second * 10;
            show_padded(formats->shown, ticks / ticks_a_second, 1);
        } else if (token->kind == DS_CODE_MERIDIEM) {
            g_string_append_len(formats->shown, seconds / 3600 % 24 < 12 ? "AM" : "PM", token->width);
        } else if (token->kind == DS_CODE_ELAPSED) {
            show_padded(formats->shown, count, token->width);
        } else if (token->kind != DS_CODE_DATE) {
            show_literal(formats->shown, token);
        } else if (token->symbol == 'h') {
            count = ds_code_section_has(section, DS_CODE_MERIDIEM) ? (count + 11) % 12 + 1 : count % 24;
            show_padded(formats->shown, count, MIN(token->width, 2));
        } else if (token->symbol == 'n' || token->symbol == 's') {
            show_padded(formats->shown, count % 60, MIN(token->width, 2));
        } else {
            if (!formats->shown_day.year)
                formats->shown_day =
                    day_of(seconds / SECONDS_A_DAY + (formats->from_1904 ? DAYS_FROM_1900_TO_1904 : 0));
            show_day_part(formats->shown, token, &formats->shown_day);
        }
    }
}

static gboolean meets_condition(const DsCodeSection *section, double value)
{
    return strchr(section->comparison, value < section->bound ? '<' : value > section->bound ? '>' : '=') != NULL;
}

/* NULL if none applies. A section that is for negative numbers alone shows the sign in its own way. */
static const DsCodeSection *section_for(const DsFormatCode *code, double value, gboolean *shows_sign)
{
    const DsCodeSection *sections = code->sections;
    if (!sections[0].comparison[0] && !sections[1].comparison[0]) {
        *shows_sign = value < 0 && code->count > 1;
        return &sections[*shows_sign ? 1 : value == 0 && code->count > 2 ? 2 : 0];
    }
    for (guint i = 0; i < code->count; i++) {
        if (sections[i].comparison[0] ? meets_condition(&sections[i], value) : i > 0 || value > 0) {
            *shows_sign = sections[i].comparison[0] == '<' && sections[i].bound <= 0;
            return &sections[i];
        }
    }
    return NULL;
}

/* Shows nothing if the code cannot show this value. Returns whether a negative one still needs its sign. */
static gboolean show_by_code(DsNumberFormats *formats, const DsFormatCode *code, double value)
{
    gboolean shows_sign = FALSE;
    const DsCodeSection *section = section_for(code, value, &shows_sign);
    if (!section || !section->tokens->len)
        return FALSE;
    const DsCodeToken *first = (const DsCodeToken *)section->tokens->data;
    Tokens tokens = {first, first + section->tokens->len};
    double magnitude = fabs(value);
    if (ds_code_section_has(section, DS_CODE_DATE) || ds_code_section_has(section, DS_CODE_ELAPSED)) {
        if (magnitude < DAYS_FROM_1900_TO_10000 && (value >= 0 || ds_code_section_has(section, DS_CODE_ELAPSED)))
            show_date(formats, section, tokens, magnitude);
    } else if (ds_code_section_has(section, DS_CODE_SLASH)) {
        if (magnitude < 1e15)
            show_fraction(formats->shown, tokens, magnitude);
    } else if (ds_code_section_has(section, DS_CODE_DIGIT) && !ds_code_section_has(section, DS_CODE_GENERAL)) {
        shows_sign |= show_number(formats->shown, section, tokens, magnitude);
    } else {
        for (const DsCodeToken *token = tokens.begin; token < tokens.end; token++) {
            show_literal(formats->shown, token);
            if (token->kind == DS_CODE_GENERAL)
                show_general(formats->shown, decimal_of(magnitude));
        }
    }
    return !shows_sign;
}

/* Whether `number` stands in `shown` with no more digits, but for zeros after its point. */
static gboolean stands_in(const char *number, gsize size, const char *shown)
{
    const char *start = strstr(shown, number);
    if (!start || (start > shown && (g_ascii_isdigit(start[-1]) || start[-1] == '.' || start[-1] == ',')))
        return FALSE;
    const char *end = start + size;
    return !g_ascii_isdigit(strchr(number, '.') ? end[strspn(end, "0")] : *end);
}

const char *ds_number_formats_plain(DsNumberFormats *formats, double value, const char *shown)
{
    if (!isfinite(value) || value == 0)
        return NULL;
    Decimal decimal = decimal_of(fabs(value));
    /* Nobody knows all the digits of a quotient. A large one may be known as an amount of money. */
    if (decimal.count - decimal.point > MOST_TYPED_DECIMALS) {
        if (decimal.point <= 3)
            return NULL;
        round_to(&decimal, 2);
    }
    GString *plain = g_string_truncate(formats->plain, 0);
    if (value < 0)
        g_string_append_c(plain, '-');
    show_general(plain, decimal);
    return stands_in(plain->str + (value < 0), plain->len - (value < 0), shown) ? NULL : plain->str;
}

static const char *plain_date(DsNumberFormats *formats)
{
    static const DsCodeToken iso[] = {{DS_CODE_DATE, 'y', 4}, {DS_CODE_DATE, 'm', 2}, {DS_CODE_DATE, 'd', 2}};
    if (!formats->shown_day.number)
        return NULL;
    GString *plain = g_string_truncate(formats->plain, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(iso); i++)
        show_day_part(i ? g_string_append_c(plain, '-') : plain, &iso[i], &formats->shown_day);
    return strstr(formats->shown->str, plain->str) ? NULL : plain->str;
}

static const DsFormatCode *code_of(DsNumberFormats *formats, guint id)
{
    const DsFormatCode *code = g_hash_table_lookup(formats->codes, GUINT_TO_POINTER(id));
    if (code)
        return code;
    ds_number_formats_define(formats, id, ds_format_code_built_in(id));
    return code_of(formats, id);
}

const char *ds_number_formats_show(DsNumberFormats *formats, guint id, double value, DsText *text)
{
    if (!isfinite(value)) {
        ds_text_append(text, "#NUM!", -1);
        return NULL;
    }
    const DsFormatCode *code = code_of(formats, id);
    GString *shown = g_string_truncate(formats->shown, 0);
    formats->is_date = FALSE;
    formats->shown_day = (Day){0};
    gboolean needs_sign = show_by_code(formats, code, value);
    while (shown->len && shown->str[shown->len - 1] == ' ')
        g_string_truncate(shown, shown->len - 1);
    gboolean is_general = !shown->len || (code->count == 1 && ds_code_section_has(code->sections, DS_CODE_GENERAL));
    if (!shown->len) {
        show_general(shown, decimal_of(fabs(value)));
        needs_sign = TRUE;
    }
    if (needs_sign && value < 0)
        ds_text_append(text, "-", 1);
    ds_text_append(text, shown->str, (gssize)shown->len);
    if (is_general)
        return NULL;
    return formats->is_date ? plain_date(formats) : ds_number_formats_plain(formats, value, shown->str);
}

DsNumberFormats *ds_number_formats_new(void)
{
    DsNumberFormats *formats = g_new0(DsNumberFormats, 1);
    formats->codes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)ds_format_code_free);
    formats->shown = g_string_new(NULL);
    formats->plain = g_string_new(NULL);
    return formats;
}

void ds_number_formats_free(DsNumberFormats *formats)
{
    g_hash_table_unref(formats->codes);
    g_string_free(formats->shown, TRUE);
    g_string_free(formats->plain, TRUE);
    g_free(formats);
}

void ds_number_formats_define(DsNumberFormats *formats, guint id, const char *code)
{
    g_hash_table_insert(formats->codes, GUINT_TO_POINTER(id), ds_format_code_parse(code));
}

void ds_number_formats_use_1904(DsNumberFormats *formats)
{
    formats->from_1904 = TRUE;
}
