"""The header parser, on small headers in the comment styles of old and new releases."""

import pytest

from urcts.errors import NoRuntimeError
from urcts.spec import parse

PREAMBLE = """
/* @version v0.7 */
#define UR_BIT(_i) (1 << _i)
#define UR_TOY_FLAGS_MASK 0xfffffffc
typedef struct ur_toy_handle_t_ *ur_toy_handle_t;
typedef uint32_t ur_toy_flags_t;
typedef void (*ur_toy_callback_t)(void *pUserData);
typedef enum ur_result_t { UR_RESULT_SUCCESS = 0, UR_RESULT_ERROR_INVALID_SIZE = 5,
  UR_RESULT_FORCE_UINT32 = 0x7fffffff } ur_result_t;
typedef enum ur_toy_flag_t { UR_TOY_FLAG_RED = UR_BIT(0), UR_TOY_FLAG_ROUND = UR_BIT(1),
  UR_TOY_FLAG_FORCE_UINT32 = 0x7fffffff } ur_toy_flag_t;
UR_APIEXPORT ur_result_t UR_APICALL urAdapterGet(void);
"""
COMMENT = """
///////////////////////////////////////////////////////////////////////////////
/// @brief Asks a toy
///        a question.
///
/// @details
///     - The answer is the same
///       every time.
///     - Any thread may ask.
///
/// @returns
///     - ::UR_RESULT_SUCCESS
///     - ::UR_RESULT_ERROR_INVALID_SIZE
///         + `propSize == 0 && ::UR_TOY_INFO_AGE < propName`
///         + If `propSize` is too small,
///           or odd.
"""
LEADING = f"""{PREAMBLE}
typedef enum ur_toy_info_t {{
  /// [char[]] its name, in full
  UR_TOY_INFO_NAME = 0,
  /// [uint32_t][optional-query] its age,
  /// in days
  UR_TOY_INFO_AGE = 0x2000,
  /// @cond
  UR_TOY_INFO_FORCE_UINT32 = 0x7fffffff
  /// @endcond
}} ur_toy_info_t;

typedef struct ur_toy_desc_t {{
  /// [in] must be
  /// ::UR_STRUCTURE_TYPE_TOY_DESC
  uint32_t stype;
  /// [in] lengths; one for each side
  size_t sides[3];
}} ur_toy_desc_t;
{COMMENT}UR_APIEXPORT ur_result_t UR_APICALL urToyGetInfo(
    /// [in][range(0, count)] toys (any), in order
    const ur_toy_handle_t *phToys,
    /// [in] how many
    uint32_t count,
    /// [in] the question
    ur_toy_info_t propName,
    /// [out][optional] the
    /// answer
    void *pPropValue);
"""
TRAILING = f"""{PREAMBLE}
typedef enum ur_toy_info_t {{
    UR_TOY_INFO_NAME = 0,     ///< [char[]] its name, in full
    UR_TOY_INFO_AGE = 0x2000, ///< [uint32_t][optional-query] its age,
                              ///< in days
    /// @cond
    UR_TOY_INFO_FORCE_UINT32 = 0x7fffffff
    /// @endcond
}} ur_toy_info_t;

typedef struct ur_toy_desc_t {{
    uint32_t stype;  ///< [in] must be
                     ///< ::UR_STRUCTURE_TYPE_TOY_DESC
    size_t sides[3]; ///< [in] lengths; one for each side
}} ur_toy_desc_t;
{COMMENT}UR_APIEXPORT ur_result_t UR_APICALL
urToyGetInfo(
    const ur_toy_handle_t *phToys, ///< [in][range(0, count)] toys (any), in order
    uint32_t count,                ///< [in] how many
    ur_toy_info_t propName,        ///< [in] the question
    void *pPropValue               ///< [out][optional] the
                                   ///< answer
);
"""


@pytest.fixture(
    params=[LEADING, TRAILING, TRAILING.replace("\n", "\r\n")], ids=["leading", "trailing", "crlf"]
)
def spec(request):
    return parse(request.param)


def test_each_parameter_gets_its_own_comment(spec):
    parameters = spec.functions["urToyGetInfo"].parameters
    assert [(p.name, p.base, p.depth, p.count, p.output, p.optional) for p in parameters] == [
        ("phToys", "ur_toy_handle_t", 1, "count", False, False),
        ("count", "uint32_t", 0, None, False, False),
        ("propName", "ur_toy_info_t", 0, None, False, False),
        ("pPropValue", "void", 1, None, True, True),
    ]
    assert parameters[0].doc == "[in][range(0, count)] toys (any), in order"
    assert parameters[-1].doc == "[out][optional] the answer"


def test_wrapped_lines_are_joined_and_expressions_told_from_prose(spec):
    function = spec.functions["urToyGetInfo"]
    assert function.brief == "Asks a toy a question."
    assert function.details == ["The answer is the same every time.", "Any thread may ask."]
    assert function.codes == ["SUCCESS", "INVALID_SIZE"]
    expression, prose = function.conditions
    assert (expression.code, expression.expression) == (
        "INVALID_SIZE",
        "propSize == 0 && UR_TOY_INFO_AGE < propName",
    )
    assert (prose.text, prose.expression) == ("If `propSize` is too small, or odd.", None)
    assert function.unread == []


def test_queries_have_their_types(spec):
    assert [(q.short, q.value, q.type, q.optional) for q in spec.queries("urToyGetInfo")] == [
        ("NAME", 0, "char[]", False),
        ("AGE", 0x2000, "uint32_t", True),
    ]


def test_types_and_macros(spec):
    struct = spec.structs["ur_toy_desc_t"]
    assert struct.stype == "UR_STRUCTURE_TYPE_TOY_DESC"
    assert [(m.name, m.ctype) for m in struct.members] == [("stype", "uint32_t"), ("sides", "size_t[3]")]
    assert {name: m.value for name, m in spec.flags("ur_toy_flags_t").members.items()} == {
        "RED": 1,
        "ROUND": 2,
    }
    assert (spec.handles, spec.callbacks) == ({"ur_toy_handle_t"}, {"ur_toy_callback_t"})
    assert (spec.api_version, spec.constants) == ("0.7", {"UR_TOY_FLAGS_MASK": 0xFFFFFFFC})


def test_a_statement_has_one_key_in_both_styles():
    leading, trailing = (list(parse(text).statements("urToyGetInfo")) for text in (LEADING, TRAILING))
    assert leading == trailing
    assert len({statement.key for statement in leading}) == len(leading) == 11


def test_a_callbacks_data_makes_no_query():
    text = LEADING.replace("[out][optional] the", "[in][out] the").replace("pPropValue", "pUserData")
    assert parse(text).queries("urToyGetInfo") == []


def test_a_function_declared_twice_is_bound_once():
    again = "/// @brief Again.\nUR_APIEXPORT ur_result_t UR_APICALL urToyGetInfo(int other);"
    spec = parse(LEADING + again)
    assert spec.functions["urToyGetInfo"] == parse(LEADING).functions["urToyGetInfo"]
    assert spec.declarations.count("urToyGetInfo") == 1


@pytest.mark.parametrize(
    ("lines", "unread"),
    [
        ("///     - Whatever the toy likes\n", "Whatever the toy likes"),
        ("///\n/// @warning It bites.\n", "It bites."),
    ],
)
def test_a_clause_of_no_known_form_is_kept(lines, unread):
    spec = parse(LEADING.replace(COMMENT, COMMENT + lines))
    assert [s.text for s in spec.statements("urToyGetInfo") if s.kind == "unread"] == [unread]
    assert len(spec.functions["urToyGetInfo"].conditions) == 2


@pytest.mark.parametrize("text", ["", "int main(void);", LEADING.replace("0x2000", "SOMETHING")])
def test_another_file_is_refused_by_name(text):
    with pytest.raises(NoRuntimeError, match=r"toy\.h"):
        parse(text, "toy.h")
