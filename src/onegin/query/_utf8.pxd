from cpython.unicode cimport PyUnicode_AsUTF8AndSize


cdef inline const char* utf8_or_null(text, Py_ssize_t* size) except? NULL:
    """The bytes of a str, which last as long as it does.

    NULL for any other object, and for a str that UTF-8 cannot hold. A fast path leaves those to
    the general path, which has the error messages.
    """
    if type(text) is not str:
        return NULL
    try:
        return PyUnicode_AsUTF8AndSize(text, size)
    except UnicodeEncodeError:
        return NULL
