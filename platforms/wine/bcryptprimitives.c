/* Libraries written in Rust get their random numbers from this part of Windows, which Wine 8
   lacks. Without it sentencex, tokenizers, pydantic and python-calamine cannot load there. */

#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T size) {
    return RtlGenRandom(buffer, (ULONG)size);
}
