/** Finds what users have written against {@code weft.api}, and fits it to the engine. */
package weft.extension;
