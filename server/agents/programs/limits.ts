/** As many as the arms that one experiment may play at once. */
export const MAX_PROGRAMS = 64;
/** How long an arm waits for a place when that many programs are serving other arms. */
export const PLACE_WAIT_MS = 10_000;
/** A program with no arm to serve is stopped after this long, and so much later its checkout is deleted. */
export const IDLE_MS = 5 * 60_000;
/** These lie below the ports that the system deals out, which any socket could take before the program does. */
export const PROGRAM_PORTS = { first: 20_000, last: 29_999 };
export const START_SECONDS = 120;
export const SETUP_SECONDS = 1800;
/** For this long, runs get the error of a setup command that failed, and do not run it again. */
export const FAILED_SETUP_MS = 60_000;
export const GIT_SECONDS = 300;
/** The most that a working tree's uncommitted and untracked files may hold, since a copy of them is kept. */
export const MAX_SNAPSHOT_BYTES = 200 * 1024 * 1024;
export const SNAPSHOT_DAYS = 30;
/** A folder with more files is not watched for edits, so its program is started afresh for every run. */
export const MAX_WATCHED_FILES = 50_000;
export const MAX_LISTED_REFS = 200;
