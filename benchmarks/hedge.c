/* Hedge against punish-leader, with the work that arena does in a round: both moves checked, an action
 * drawn, the log's columns kept and the bound tested. It trusts both sides, so it copies nothing. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 1 << 15, BLOCK = 16 };
static double loss[ROWS], expected_loss[ROWS], cumulative_loss[ROWS], regret[ROWS];
static int32_t drawn[ROWS];

#ifdef LIBRARY_EXP
#define exponential exp
#else
/* e^x for x <= 0, as accurate as arena's. The compiler vectorises this, and not the library's. */
static inline double exponential(double x) {
    const double shift = 0x1.8p52 + 1023;
    x = x < -708 ? -708 : x;
    double shifted = x * M_LOG2E + shift, k = shifted - shift;
    double r = x - k * 0.6931471803691238 - k * 1.9082149292705877e-10, r2 = r * r, r4 = r2 * r2;
    double low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
    double middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
    double high = (1. / 40320 + r * (1. / 362880)) + r2 * (1. / 3628800 + r * (1. / 39916800));
    uint64_t bits;
    double power;
    memcpy(&bits, &shifted, 8);
    bits <<= 52;
    memcpy(&power, &bits, 8);
    return (low + r4 * middle + r4 * r4 * (high + r4 * (1. / 479001600))) * power;
}
#endif

static inline double uniform(uint64_t *state) { /* SplitMix64 */
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return ((z ^ z >> 31) >> 11) * 0x1p-53;
}

static inline int draw(const double *p, int n, double u) {
    int start = 0;
    for (; start + BLOCK < n; start += BLOCK) {
        double mass = 0;
#pragma omp simd reduction(+ : mass)
        for (int i = 0; i < BLOCK; i++) mass += p[start + i];
        if (mass > u) break;
        u -= mass;
    }
    int action = start, end = start + BLOCK < n ? start + BLOCK : n - 1;
    for (int i = start; i < end; i++) action += (u -= p[i]) >= 0;
    return action;
}

/* The final regret, or NaN if a move was illegal or the bound was violated. `checksum` keeps the log alive. */
double play(int n, int64_t rounds, double *checksum) {
    double *restrict total = calloc(n, 8), *restrict p = calloc(n, 8), *restrict losses = calloc(n, 8);
    double eta = sqrt(8 * log(n) / rounds), start = log(n) / eta, best = 0, drawn_total = 0, expected_total = 0;
    uint64_t state = 0;
    int is_sound = 1;
    for (int64_t t = 0; t < rounds; t++) {
        double mass = 0, sum = 0, least = 0, greatest = 0, expected = 0, low = 0, high = 1, next = INFINITY;
#pragma omp simd reduction(+ : mass)
        for (int i = 0; i < n; i++) mass += p[i] = exponential(eta * (best - total[i]));
        double share = 1 / mass;
#pragma omp simd reduction(+ : sum) reduction(min : least) reduction(max : greatest)
        for (int i = 0; i < n; i++) {
            double chance = p[i] *= share;
            sum += chance;
            least = chance < least ? chance : least;
            greatest = chance > greatest ? chance : greatest;
        }
        int action = draw(p, n, uniform(&state)), leader = n;
#pragma omp simd reduction(min : leader)
        for (int i = 0; i < n; i++) {
            int candidate = p[i] == greatest ? i : n;
            leader = candidate < leader ? candidate : leader;
        }
#pragma omp simd reduction(+ : expected) reduction(min : low, next) reduction(max : high)
        for (int i = 0; i < n; i++) {
            double charged = losses[i] = i == leader, so_far = total[i] += charged;
            expected += p[i] * charged;
            low = charged < low ? charged : low;
            high = charged > high ? charged : high;
            next = so_far < next ? so_far : next;
        }
        int row = t % ROWS;
        best = next;
        drawn[row] = action;
        cumulative_loss[row] = drawn_total += loss[row] = losses[action];
        expected_total += expected_loss[row] = expected;
        regret[row] = expected_total - best;
        is_sound &= (fabs(sum - 1) <= 1e-6) & (least >= 0) & (low == 0) & (high == 1);
        is_sound &= regret[row] <= start + eta / 8 * (t + 1);
    }
    for (int row = 0; row < ROWS; row++)
        *checksum += drawn[row] + loss[row] + expected_loss[row] + cumulative_loss[row] + regret[row];
    free(total), free(p), free(losses);
    return is_sound ? expected_total - best : NAN;
}
