/* Tells whether a message's plain body must be read as well as its formatted one. Nearly always they say the same. */
#pragma once

#include "stages/extract/cursor.h"
#include "stages/extract/text.h"

/* Whether a plain body of up to `size` bytes has room to say more than a formatted one that gave `written`. */
gboolean ds_alternative_may_say_more(gsize size, gsize written);

/* Whether `plain` says more than the body between `start` and `end` in the text, or something else. Unless it
 * `is_utf8`, only its ASCII words are compared. It may be in quoted-printable if it has no room to say more. */
gboolean ds_alternative_differs(DsCursor plain, gboolean is_utf8, const DsText *text, gsize start, gsize end);
