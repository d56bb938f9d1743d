// Runs a grid on one CPU thread: a block at a time, with a fibre for each of its threads.
//
// A fibre runs until it meets others at a shuffle or a barrier, and a warp runs as far ahead of the
// other warps as it can. So a missing barrier gives a wrong answer in one of the two orders, and
// threads that wait at different places, or for one that has returned, are reported.
#include "device.h"

#if defined(__x86_64__) && defined(__linux__)
// swapcontext makes two system calls, which take a hundred times longer than this.
using Context = void*;
extern "C" __attribute__((visibility("hidden"))) void swap_stacks(Context* from, Context* to);
asm(R"(
    .text
swap_stacks:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov (%rsi), %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
)");
static void prepare(Context& context, char* stack, long size, void (*entry)()) {
    void** top = reinterpret_cast<void**>(stack + size);
    top[-2] = reinterpret_cast<void*>(entry);
    context = top - 8;
}
// CuPy compiles with -ftz=true, which flushes subnormal floats to zero.
struct FlushToZero {
    unsigned saved = __builtin_ia32_stmxcsr();
    FlushToZero() { __builtin_ia32_ldmxcsr(saved | 0x8040); }
    ~FlushToZero() { __builtin_ia32_ldmxcsr(saved); }
};
#else
#define _XOPEN_SOURCE 700
#include <ucontext.h>
using Context = ucontext_t;
static void swap_stacks(Context* from, Context* to) { swapcontext(from, to); }
static void prepare(Context& context, char* stack, long size, void (*entry)()) {
    getcontext(&context);
    context.uc_stack.ss_sp = stack;
    context.uc_stack.ss_size = size;
    makecontext(&context, entry, 0);
}
struct FlushToZero {};
#endif

namespace emulator {
Place place;

namespace {
constexpr int MOST_THREADS = 1024;
constexpr long STACK = 32 * 1024 + 320;  // an odd size spreads the stacks over the cache's sets

struct Fibre {
    Context context;
    dim3 index;
    unsigned mask;
    int source, line;
    Word value, result;
};

__align__(64) char stacks[MOST_THREADS][STACK];
Fibre fibres[MOST_THREADS];
Context host;
unsigned ready[32], waiting[32];  // a bit for each lane of each warp
int threads, current, finished, at_barrier, barrier_line, votes;
bool backwards;
const char* failure;
void (*kernel)(void**);
void** kernel_arguments;

inline int pick(unsigned set) { return backwards ? 31 - __builtin_clz(set) : __builtin_ctz(set); }

inline void resume(Context* from, int thread) {
    current = thread;
    ready[thread / 32] &= ~(1u << thread % 32);
    place.thread = fibres[thread].index;
    place.lane = thread % 32;
    if (from != &fibres[thread].context) swap_stacks(from, &fibres[thread].context);
}

void fail(const char* why) {
    failure = why;
    swap_stacks(&fibres[current].context, &host);
}

void switch_warp(Context* from) {
    unsigned warps = 0;
    for (int warp = 0; warp * 32 < threads; ++warp) warps |= unsigned(ready[warp] != 0) << warp;
    if (warps) return resume(from, pick(warps) * 32 + pick(ready[pick(warps)]));
    fail(finished == threads ? nullptr : "threads wait for others that never come: a divergent "
                                         "shuffle or barrier, or a return before one");
}

inline void yield() {
    const int warp = current / 32;
    if (ready[warp]) resume(&fibres[current].context, warp * 32 + pick(ready[warp]));
    else switch_warp(&fibres[current].context);
}

void wake_all() {
    for (int warp = 0; warp * 32 < threads; ++warp)
        ready[warp] = threads - warp * 32 >= 32 ? ~0u : (1u << threads % 32) - 1;
}

void run_thread() {
    kernel(kernel_arguments);
    ++finished;
    yield();
}

void exchange(Collective kind, unsigned mask, Fibre* lanes, int line) {
    unsigned ballot = 0;
    for (unsigned rest = mask; rest; rest &= rest - 1) {
        Fibre& lane = lanes[__builtin_ctz(rest)];
        if (lane.mask != mask || lane.line != line) fail("lanes meet at different shuffles");
        if (kind == SHUFFLE) {
            if (!(mask >> lane.source & 1)) fail("a shuffle reads a lane outside its mask");
            lane.result = lanes[lane.source].value;
        } else if (kind == MATCH) {
            lane.result = 0;
            for (int other = 0; other < 32; ++other)
                lane.result |= Word(lanes[other].value == lane.value) << other & mask;
        } else if (lane.value) {
            ballot |= rest & -rest;
        }
    }
    if (kind == BALLOT)
        for (unsigned rest = mask; rest; rest &= rest - 1) lanes[__builtin_ctz(rest)].result = ballot;
}
}  // namespace

Word meet_warp(Collective kind, unsigned mask, Word value, int source, int line) {
    Fibre& self = fibres[current];
    const int warp = current / 32;
    if (!(mask >> place.lane & 1)) fail("a lane is missing from its own mask");
    self.mask = mask, self.value = value, self.source = source, self.line = line;
    waiting[warp] |= 1u << place.lane;
    if ((waiting[warp] & mask) == mask) {
        exchange(kind, mask, fibres + warp * 32, line);
        waiting[warp] &= ~mask;
        ready[warp] |= mask;
    }
    yield();
    return self.result;
}

int meet_block(int vote, int line) {
    Fibre& self = fibres[current];
    if (at_barrier && line != barrier_line) fail("threads meet at different barriers");
    barrier_line = line;
    votes += vote;
    if (++at_barrier == threads) {
        for (int thread = 0; thread < threads; ++thread) fibres[thread].result = votes;
        at_barrier = votes = 0;
        wake_all();
        switch_warp(&self.context);
    } else {
        yield();
    }
    return self.result;
}

// `shape` is the grid, the block and the bytes of dynamic shared memory.
const char* launch(void (*body)(void**), void** arguments, const unsigned* shape, bool reverse) {
    [[maybe_unused]] FlushToZero flush;
    const dim3 grid = place.blocks = {shape[0], shape[1], shape[2]};
    const dim3 size = place.threads = {shape[3], shape[4], shape[5]};
    kernel = body, kernel_arguments = arguments, backwards = reverse, failure = nullptr;
    threads = size.x * size.y * size.z;
    for (unsigned t = 0; t < unsigned(threads); ++t)
        fibres[t].index = {t % size.x, t / size.x % size.y, t / size.x / size.y};
    place.shared = static_cast<unsigned char*>(__builtin_malloc(shape[6]));
    const Word blocks = Word(grid.x) * grid.y * grid.z;
    for (Word count = 0; count < blocks && !failure; ++count) {
        const Word b = reverse ? blocks - 1 - count : count;
        place.block = {unsigned(b % grid.x), unsigned(b / grid.x % grid.y),
                       unsigned(b / grid.x / grid.y)};
        ++place.serial;
        __builtin_memset(place.shared, 0xff, shape[6]);
        __builtin_memset(waiting, 0, sizeof waiting);
        finished = at_barrier = votes = 0;
        for (int t = 0; t < threads; ++t) prepare(fibres[t].context, stacks[t], STACK, run_thread);
        wake_all();
        switch_warp(&host);
    }
    __builtin_free(place.shared);
    return failure;
}
}  // namespace emulator
