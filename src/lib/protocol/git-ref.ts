// This is separate from the schemas, so that a page can use it without loading zod.

/** A branch, tag or commit, with an optional `~2` or `^`. Nothing else of git's revision syntax is taken. */
export const GIT_REF = /^(?!-)(?!.*(?:\.\.|@\{))[^\s\p{Cc}~^:?*[\\]+(?:[~^]\d*)*$/u;
export const GIT_REF_ADVICE = 'Must be the name of a branch, a tag or a commit, such as main';
