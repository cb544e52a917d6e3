// The macro that clang defined before version 22, and on which ROCm 6's headers rely.
#pragma once
#pragma clang system_header

#if defined(__AMDGCN__) && !defined(__GFX7__) && !defined(__GFX8__) && !defined(__GFX9__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
