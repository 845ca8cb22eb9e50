/**
 * Run folders: writing one, reading it back, and showing it as a page or a trace. What shows a run
 * reads its folder alone, so it works on those of any release.
 */
package weft.report;
