# The few processor instructions that C has no portable spelling for.

from libc.stdint cimport uint64_t


cdef extern from * nogil:
    """
    #include <string.h>
    #if defined(_MSC_VER)
    #include <intrin.h>
    #if defined(_M_ARM64)
    #define onegin_prefetch(address) __prefetch(address)
    #else
    #define onegin_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
    #endif
    static __inline int onegin_lowest_bit(unsigned __int64 bits) {
        unsigned long index;
        _BitScanForward64(&index, bits);
        return (int)index;
    }
    #else
    #define onegin_prefetch(address) __builtin_prefetch(address)
    #define onegin_lowest_bit(bits) __builtin_ctzll(bits)
    #endif
    #if !PY_LITTLE_ENDIAN
    #error "Onegin maps little-endian files, so it needs a little-endian processor."
    #endif
    static CYTHON_INLINE uint64_t onegin_load64(const void *address) {
        uint64_t value;
        memcpy(&value, address, 8);
        return value;
    }
    """
    void prefetch "onegin_prefetch"(const void* address)
    int lowest_bit "onegin_lowest_bit"(uint64_t bits)  # bits must not be 0
    uint64_t load64 "onegin_load64"(const void* address)  # at any alignment


cdef inline uint64_t scramble(uint64_t bits) noexcept nogil:
    # Model files store tables that depend on this function, so it can never change.
    bits = (bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15ULL
    return (bits ^ (bits >> 29)) * 0xBF58476D1CE4E5B9ULL
