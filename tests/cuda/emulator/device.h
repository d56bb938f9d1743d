// CUDA C++ as plain C++: the qualifiers, indices and intrinsics that the kernels use.
// Like NVRTC it offers no standard header, which also keeps each build short.
#pragma once

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))

struct dim3 { unsigned x, y, z; };
struct __align__(8) float2 { float x, y; };
struct __align__(16) float4 { float x, y, z, w; };
struct __align__(16) double2 { double x, y; };
struct __align__(8) int2 { int x, y; };
struct __align__(16) int4 { int x, y, z, w; };

namespace emulator {
using Word = unsigned long long;
enum Collective { SHUFFLE, BALLOT, MATCH };

struct Place {
    dim3 thread, block, threads, blocks;
    int lane;
    Word serial;  // of the block, over all launches
    unsigned char* shared;
};
extern Place place;

// Each returns once all the threads that it names have called it from the same line.
Word meet_warp(Collective kind, unsigned mask, Word value, int source, int line);
int meet_block(int vote, int line);
const char* launch(void (*body)(void**), void** arguments, const unsigned* shape, bool reverse);

template <typename To, typename From> inline To bits(From from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof(From) < sizeof(To) ? sizeof(From) : sizeof(To));
    return to;
}

template <typename T> inline T shuffle(unsigned mask, T value, int source, int line) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8, "CUDA shuffles 32 or 64 bits");
    return bits<T>(meet_warp(SHUFFLE, mask, bits<Word>(value), source, line));
}

// Shared memory holds rubbish when a block starts: here NaN, or -1.
inline void poison(void* memory, Word size, Word& serial) {
    if (serial != place.serial) __builtin_memset(memory, 0xff, size);
    serial = place.serial;
}

// A kernel's true signature, as NumPy's kind and size for each parameter.
template <typename T> struct Code {
    static constexpr char kind = T(2) == T(1) ? 'b' : T(0.5) != 0 ? 'f' : T(-1) < 0 ? 'i' : 'u';
    static constexpr char text[3] = {' ', kind, '0' + sizeof(T)};
};
template <typename T> struct Code<T*> {
    static constexpr char text[3] = {'*', Code<T>::text[1], Code<T>::text[2]};
};
template <typename... P> void describe(void (*)(P...), char* text) {
    ((__builtin_memcpy(text, Code<P>::text, 3), text += 3), ...);
}
template <typename... P> inline void call(void (*kernel)(P...), void** arguments) {
    struct InOrder {  // braces evaluate from left to right
        InOrder(void (*kernel)(P...), P... values) { kernel(values...); }
    };
    InOrder{kernel, *static_cast<P*>(*arguments++)...};
}
}  // namespace emulator

static const dim3& threadIdx = emulator::place.thread;
static const dim3& blockIdx = emulator::place.block;
static const dim3& blockDim = emulator::place.threads;
static const dim3& gridDim = emulator::place.blocks;

#define LINE int line = __builtin_LINE()
template <typename T> inline T __shfl_sync(unsigned mask, T v, int from, int width = 32, LINE) {
    const int lane = emulator::place.lane;
    return emulator::shuffle(mask, v, (lane & -width) + (from & (width - 1)), line);
}
template <typename T> inline T __shfl_up_sync(unsigned mask, T v, int by, int width = 32, LINE) {
    const int lane = emulator::place.lane;
    return emulator::shuffle(mask, v, (lane & (width - 1)) < by ? lane : lane - by, line);
}
template <typename T> inline T __shfl_down_sync(unsigned mask, T v, int by, int width = 32, LINE) {
    const int lane = emulator::place.lane;
    return emulator::shuffle(mask, v, (lane & (width - 1)) + by >= width ? lane : lane + by, line);
}
template <typename T> inline T __shfl_xor_sync(unsigned mask, T v, int by, int width = 32, LINE) {
    const int lane = emulator::place.lane, from = lane ^ by;
    return emulator::shuffle(mask, v, from >= (lane & -width) + width ? lane : from, line);
}
inline unsigned __ballot_sync(unsigned mask, int vote, LINE) {
    return emulator::meet_warp(emulator::BALLOT, mask, vote != 0, 0, line);
}
inline unsigned __match_any_sync(unsigned mask, long long value, LINE) {
    return emulator::meet_warp(emulator::MATCH, mask, value, 0, line);
}
inline int __any_sync(unsigned mask, int vote, LINE) { return __ballot_sync(mask, vote, line) != 0; }
inline int __all_sync(unsigned mask, int vote, LINE) { return !__ballot_sync(mask, !vote, line); }
inline void __syncwarp(unsigned mask = ~0u, LINE) { __ballot_sync(mask, 0, line); }
inline void __syncthreads(LINE) { emulator::meet_block(0, line); }
inline int __syncthreads_count(int vote, LINE) { return emulator::meet_block(vote != 0, line); }
inline int __syncthreads_or(int vote, LINE) { return __syncthreads_count(vote, line) != 0; }
inline int __syncthreads_and(int vote, LINE) { return !__syncthreads_count(!vote, line); }
inline void __threadfence() {}
#undef LINE

// Threads take turns, so every operation is atomic. Floating-point atomics are left out on
// purpose: their results depend on the order of the threads.
#define ATOMIC(name, T, result)       \
    inline T name(T* at, T value) {   \
        const T old = *at;            \
        *at = result;                 \
        return old;                   \
    }
#define INTEGER(T)                                       \
    inline T min(T a, T b) { return b < a ? b : a; }     \
    inline T max(T a, T b) { return b > a ? b : a; }     \
    ATOMIC(atomicMin, T, min(old, value))                \
    ATOMIC(atomicMax, T, max(old, value))
#define COUNTER(T)                                                                  \
    INTEGER(T)                                                                      \
    ATOMIC(atomicAdd, T, old + value)                                               \
    ATOMIC(atomicOr, T, old | value)                                                \
    ATOMIC(atomicAnd, T, old & value)                                               \
    ATOMIC(atomicExch, T, value)                                                    \
    inline T atomicCAS(T* at, T expected, T value) {                                \
        return *at == expected ? atomicExch(at, value) : *at;                       \
    }
COUNTER(int) COUNTER(unsigned) COUNTER(unsigned long long) INTEGER(long long)

#define REAL(T, f)                                                              \
    inline T fmin(T a, T b) { return b < a || a != a ? b : a; }                 \
    inline T fmax(T a, T b) { return b > a || a != a ? b : a; }                 \
    inline T min(T a, T b) { return fmin(a, b); }                               \
    inline T max(T a, T b) { return fmax(a, b); }                               \
    inline T fabs(T a) { return __builtin_fabs##f(a); }                         \
    inline T sqrt(T a) { return __builtin_sqrt##f(a); }                         \
    inline T fma(T a, T b, T c) { return __builtin_fma##f(a, b, c); }
REAL(float, f) REAL(double, )
#undef ATOMIC
#undef INTEGER
#undef COUNTER
#undef REAL

inline int abs(int a) { return a < 0 ? -a : a; }
inline int __vimin3_s32(int a, int b, int c) { return min(min(a, b), c); }
inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __ffs(unsigned a) { return __builtin_ffs(a); }
inline int __clz(unsigned a) { return a ? __builtin_clz(a) : 32; }
inline float __int_as_float(int a) { return emulator::bits<float>(a); }
inline float __uint_as_float(unsigned a) { return emulator::bits<float>(a); }
inline int __float_as_int(float a) { return emulator::bits<int>(a); }
inline unsigned __float_as_uint(float a) { return emulator::bits<unsigned>(a); }
inline double __longlong_as_double(long long a) { return emulator::bits<double>(a); }
inline long long __double_as_longlong(double a) { return emulator::bits<long long>(a); }
template <typename T> inline T __ldg(const T* at) { return *at; }
