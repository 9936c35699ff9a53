/** A module that opens nothing, and reads only {@code java.base}. */
module app {}
