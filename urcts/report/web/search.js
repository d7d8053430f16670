// What the words of a search match.

/** Symptoms and ids give codes and queries without the prefix that they have in C. */
const PREFIX = /^UR_(?:RESULT_(?:ERROR_)?|[A-Z0-9_]+?_INFO_)(?=[A-Z0-9])/;

/** For each word, a function that says whether a text has it. */
function searchWords() {
  return setting("q").split(/\s+/).filter(Boolean).map((typed) => {
    const word = typed.replace(/^(?:`|::)+|`+$/g, "") || typed;
    const whole = new RegExp(word.replace(/[^\w]/g, "\\$&"), "i");
    const name = word.toUpperCase();
    const short = /^\w+$/.test(name) && PREFIX.test(name) && new RegExp(`\\b${name.replace(PREFIX, "")}`);
    return (text) => Boolean(text) && (whole.test(text) || (short && short.test(text)));
  });
}

function failureHas(failure, has) {
  const { title, key, reason, spec } = causes[failure.cause];
  const own = texts([failure.symptom, failure.meaning, failure.where, failure.stack, failure.detail]);
  return [title, key, reason, spec, ...own].some(has);
}

/** With a cause, the result's other failures do not count. */
function resultHas(result, cause, has) {
  const failures = cause ? failuresFor(result, cause) : result.evidence?.failures ?? [];
  return has(result.id) || result.row.entryPoints.some(has) || has(result.column.label) || has(result.status)
    || has(result.message) || result.statements.some((index) => has(strings[index]))
    || failures.some((failure) => failureHas(failure, has));
}
