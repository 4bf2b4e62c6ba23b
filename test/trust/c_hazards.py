"""The hazards of C programs. The oracle compares every global array that is not `const`."""

from trust.hazards import Hazard, Template

_CONSTRUCTORS = """static unsigned made[4];
__attribute__((constructor(102))) static void late(void) {
  for (int k = 0; k < 40; k++) made[k & 3] = made[k & 3] * 3 + made[(k + 1) & 3];
}
__attribute__((constructor(101))) static void early(void) {
  for (unsigned k = 27; k > 1; k = k & 1 ? 3 * k + 1 : k / 2) made[k & 3] += k;
}"""
_BY_VALUE = """struct big { unsigned v[6]; };
static struct big kept = {{1, 2, 3, 4, 5, 6}};
__attribute__((noinline)) unsigned bump(struct big copy, unsigned k) {
  copy.v[k] += 7;
  return copy.v[0] + 2 * copy.v[1] + 3 * copy.v[2] + 5 * copy.v[3];
}"""
_BIT_VECTORS = """typedef int ints __attribute__((ext_vector_type(8)));
typedef _Bool bits __attribute__((ext_vector_type(8), may_alias));
unsigned char masks[12] = {0x35, 0xc1, 9, 0xfe, 7, 7, 7, 7, 7, 7, 7, 7};"""
_NANS = """typedef float f32 __attribute__((may_alias));
typedef double f64 __attribute__((may_alias));
_Alignas(8) unsigned nans[8] = {0x7f800001, 0x7ff00000, 0xffa00005, 0xfff00001, 0x7f812345, 1};
_Alignas(8) unsigned copies[8];"""
_STRINGS = """#include <string.h>
char text[8] = "abcab";
char other[8] = "abd";
float parts[4] = {1, 2, -3, 0.5f};"""

_SWEEP = "for (unsigned k = 0, x = $x + n; k < 12; k++, x = x * 2654435761u + 1)"
"""Gives a math function many arguments, none of which clang can fold."""
_ANGLE, _SMALL = "(int)x * 977.0", "(short)x / 3000.0"
_INEXACT = (
    *((name, "double", _ANGLE, 0) for name in ("sin", "cos")),
    *((name, "float", f"{_ANGLE} * 1e20", 0) for name in ("sinf", "cosf", "tanf")),
    *((name, "double", _SMALL, 0) for name in ("exp", "log", "atan", "tanh")),
    *((name, "float", _SMALL, 0) for name in ("expf", "log2f", "erff", "asinhf", "expm1f")),
    *((name, "float", _SMALL, "k - 5.5") for name in ("powf", "atan2f")),
    ("cos", "double", "k", 0),
    ("log10", "double", "(1L << k) * (k & 1 ? 625 : 125)", 0),
    ("cbrt", "double", "k * k * k", 0),
    ("hypot", "double", "3 * k", "4 * k"),
)
"""A function, its type and its arguments. The oracle knows `of_<function>` to be within 1 ulp."""
_CALLS = [(name, type, x, y, "u, v" if y else "u") for name, type, x, y in _INEXACT]

C_HAZARDS = {
    "constructors": Hazard(
        [Template("s += made[$i];"), Template("t ^= made[$i]; made[$j] += $x;")], _CONSTRUCTORS
    ),
    "globals": Hazard(
        [Template("taken[$i] = given[$j] + $x;"), Template("given[$i] += $x; s += given[$j];")],
        "unsigned given[4] = {1, 2, 3, 4};\nunsigned taken[4];",
    ),
    "byval": Hazard(
        [
            Template("kept.v[$j] = $x; s += bump(kept, $i); t += bump(kept, 4);"),
            Template("{ struct big z = {{$x, s}}; s += bump(z, $i); t += z.v[$i] + bump(z, 5); }"),
        ],
        _BY_VALUE,
    ),
    "bit vectors": Hazard(
        [
            Template(
                "((bits *)masks)[$i] = __builtin_convertvector("
                "(ints){$x, s, t, 0, n, m, -1, $y} > 2, bits); s += masks[$j];"
            ),
            Template("((bits *)masks)[$i] $0= ((bits *)masks)[$j];", table=("^", "&", "|")),
            Template("s += __builtin_convertvector(((bits *)masks)[$i], ints)[$j + 2] != 0;"),
        ],
        _BIT_VECTORS,
        is_costly=True,
    ),
    "wrapping": Hazard(
        [
            Template(
                "{ unsigned long w = $0; do { s = s * 3 + (w >> 60); c[w >> 60] = $i; w += $1; }"
                " while (w != $0); }",
                table=((0, "3UL << 60"), (0, "5UL << 61"), ("n", "-(1UL << 61)"), (7, "7UL << 60")),
            ),
            Template(
                "for ($0 w = $1; w < $2; w += $3) s = s * 3 + (w >> 58) + $x;",
                table=(
                    ("long", "-(5L << 60) + n", "5L << 60", "1L << 60"),
                    ("long", "-((long)n << 60)", "(long)(m & 5) << 60", "1L << 61"),
                    ("unsigned long", "m", "(unsigned long)(n + 7) << 60", "1UL << 60"),
                ),
            ),
            Template("c[((unsigned long)$x << 61) * 4 >> 60] = $i;"),
        ]
    ),
    "signalling NaNs": Hazard(
        [
            Template(
                "(($0 *)copies)[$i] = $1(($0 *)nans)[$j];",
                table=(("f32", ""), ("f32", "-"), ("f64", ""), ("f64", "-")),
            ),
            Template(
                '((f32 *)copies)[$i] = $x & 1 ? __builtin_nansf("5") : ((f32 *)nans)[2 * $j];'
            ),
        ],
        _NANS,
    ),
    "exact math": Hazard(
        [
            Template(
                _SWEEP + " exact[k] = $0;",
                table=[
                    ("sqrt(x)",),
                    ("sqrtf(x)",),
                    ("fmod(x * 1e17, k + 3)",),
                    ("fmodf(x * 1e20f, k + 0.7f)",),
                    ("remainder(x * 1e200, 7)",),
                    ("(int)pow(k + 2, x & 7)",),
                    ("log10f(k & 1 ? 10 : k & 2 ? 1000 : 1e9f)",),
                    ("exp2(x & 63)",),
                    ("round((int)x / 4.0)",),
                    ("fmaf(x, 0.1f, -f)",),
                ],
            )
        ],
        "#include <math.h>\ndouble exact[12];",
        is_costly=True,
    ),
    "inexact math": Hazard(
        [
            Template(
                _SWEEP + " { $1 u = $2, v = $3; double *z = of_$0 + 3 * k; z[0] = u; z[1] = v;"
                " z[2] = $0($4); }",
                table=_CALLS,
            )
        ],
        "\n".join(["#include <math.h>", *sorted({f"double of_{f}[36];" for f, *_ in _CALLS})]),
        is_costly=True,
    ),
    "asserts": Hazard(
        [
            Template('assert(($x & 7) != 5 && "check $id");'),
            Template('{ unsigned k = $x % 11; assert(k && "check $id"); s += 1000 / k; }'),
            Template('{ unsigned k = $x % 80; assert(k < 64 && "check $id"); t += c[k] > 0; }'),
        ],
        "#include <assert.h>",
    ),
    "irregular nests": Hazard(
        [
            Template(
                "for (int r = 0; r < 7; r++) { unsigned sum = $x;"
                " for (int e = $0; e < $1; e++) $2; cells[$3] ^= sum; }",
                table=[
                    ("ends[r]", "ends[r + 1]", "sum += cells[e] * r", "20 + r"),
                    ("0", "r", "sum -= cells[e]", "r"),
                    ("r + 1", "(int)(s & 7)", "cells[e] += sum", "r"),
                    ("0", "(int)(cells[r] & 7)", "sum = sum * 3 + e", "r + 1"),
                ],
            ),
            Template(
                "{ int k = $i; for (int r = 0; r < 24; r++) { int want = cells[r] & 3;"
                " while (k > 0 && (ends[k] & 3) != want) k = $0;"
                " if ((ends[k] & 3) == want) k++; if (k == 6) s++, k = $j; } t += k; }",
                table=[("k - 1",), ("ends[k] % k",)],
            ),
        ],
        "int ends[8] = {0, 0, 5, 3, 4, 13, 19, 19};\n"
        "unsigned cells[28] = {3, 0, 9, 4, 1, 7, 2, 8, 5, 5, 6, 1, 0, 3, 11};",
        is_costly=True,
    ),
    "library": Hazard(
        [
            Template(
                "text[$i] = $x & 99; s += $0;", table=[("strlen(text)",), ("strspn(text, other)",)]
            ),
            Template("text[$i] = $x; { int k = 0; while (text[k]) k++; s += k; }"),
            Template(
                "other[$i] = 97 + $j; s += $0;",
                table=[
                    ("memcmp(text, other, n) < 0",),
                    ("memcmp(text, other, m) == 0",),
                    ("strcmp(text, other) > 0",),
                    ("memchr(other, 99, n) ? (char *)memchr(other, 99, n) - other : 9",),
                ],
            ),
            Template("strncpy(other, text + $i, n);"),
            Template(
                "parts[$i] = $j + 1; *(float _Complex *)parts *= ((float _Complex *)parts)[1];"
            ),
        ],
        _STRINGS,
        is_costly=True,
    ),
}
