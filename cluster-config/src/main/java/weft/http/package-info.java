/** Keeps a name that users' code imports. It uses nothing, and nothing uses it. */
@NullMarked
package weft.http;

import org.jspecify.annotations.NullMarked;
