/**
 * Why a run took longer than its ideal. It reads what a finished run has counted, and changes no
 * result.
 */
package weft.diagnosis;
