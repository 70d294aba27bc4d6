"""A model with one text feature, and spellings on which engines' LOWER and TRIM functions disagree."""

import woesql
from woesql.common.text import get_category_key

MISSING_WOE = -1
CATEGORIES = (
    "Rent",
    "Parking lot",
    "Été",
    "voilà",
    "съешь же ещё этих мягких французских булок да выпей чаю",
    "οδός",
    "οδόσ",
    "İzmir",
    "izmir",
    "straße",
    "5 \N{KELVIN SIGN}",
    "5 k",
    "ǅ",
    "\N{DESERET SMALL LETTER LONG I}",
    "東京 😀",
    "it's 50%",
    "?",
)
SPELLINGS = (
    "RENT",
    "Rent\t",
    "Rent\u00a0",
    " \r\n\u00a0rent \t",
    "Rent\N{EM SPACE}",
    "Rent\v",
    "rént",
    "PARKING\u00a0LOT",
    "Par\N{KELVIN SIGN}ing lot",
    "Parkİng lot",
    "ÉTÉ",
    "ete",
    "VOILÀ",
    "ΟΔΌΣ",
    "İZMIR",
    "IZMIR",
    "STRAẞE",
    "STRASSE",
    "5 K",
    "Ǆ",
    "ǆ",
    "\N{DESERET CAPITAL LETTER LONG I}",
    "東京 😁",
    "ж",
    "\t\u00a0",
    "",
)


def build_model(matching, categories=CATEGORIES):
    """Return a model of the column `home`, in which the WoE of each category is its 1-based index."""
    woe_by_category = {category: index for index, category in enumerate(categories, start=1)}
    spec = woesql.from_map({"home": {**woe_by_category, None: MISSING_WOE}}).spec
    return woesql.Model(spec.replace(features=[spec.features[0].replace(text_matching=matching)]))


def get_expected_woe(text, matching):
    keys = [get_category_key(category, matching) for category in CATEGORIES]
    key = get_category_key(text, matching)
    if not key:
        return MISSING_WOE
    return keys.index(key) + 1 if key in keys else 0
