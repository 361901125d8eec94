/* Short programs of many kinds, to fit and to check the cores' energy. -DKERNEL=NAME picks one.
   They take the start-up code and kernel.h of the RTL corpus. */
#include "kernel.h"

#define KEPT __attribute__((unused)) static
static u32 words[256];
static u8 *const bytes = (u8 *)words;
static u32 out[256];

static inline u32 rotr(u32 x, int n) { return x >> n | x << (32 - n); }

void setup(void) {
  u32 seed = 2463534242u;
  for (int i = 0; i < 256; i++) words[i] = next_random(&seed);
}

KEPT u32 chacha(void) {
  u32 *x = words;
#define QUARTER(a, b, c, d)                                                       \
  x[a] += x[b], x[d] = rotr(x[d] ^ x[a], 16), x[c] += x[d], x[b] = rotr(x[b] ^ x[c], 20), \
      x[a] += x[b], x[d] = rotr(x[d] ^ x[a], 24), x[c] += x[d], x[b] = rotr(x[b] ^ x[c], 25)
  for (int round = 0; round < 50; round++) {
    QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
    QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
  }
  return x[0];
}

KEPT u32 sha2(void) {
  u32 a = words[0], b = words[1], c = words[2], d = words[3];
  u32 e = words[4], f = words[5], g = words[6], h = words[7];
  for (int i = 0; i < 256; i++) {
    u32 t = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + words[i];
    u32 u = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + t, d = c, c = b, b = a, a = t + u;
  }
  return a ^ e;
}

KEPT u32 theta_chi(void) {
  for (int round = 0; round < 20; round++) {
    u32 c[5];
    for (int x = 0; x < 5; x++)
      c[x] = words[x] ^ words[x + 5] ^ words[x + 10] ^ words[x + 15] ^ words[x + 20];
    for (int y = 0; y < 25; y += 5) {
      u32 r[5];
#pragma GCC unroll 5
      for (int x = 0; x < 5; x++)
        r[x] = rotr(words[y + x] ^ c[(x + 4) % 5] ^ rotr(c[(x + 1) % 5], 31), 3 + 5 * x);
#pragma GCC unroll 5
      for (int x = 0; x < 5; x++) words[y + x] = r[x] ^ (~r[(x + 1) % 5] & r[(x + 2) % 5]);
    }
  }
  return words[0];
}

KEPT u32 xtea(void) {
  u32 a = words[4], b = words[5], sum = 0;
  for (int i = 0; i < 400; i++) {
    a += ((b << 4 ^ b >> 5) + b) ^ (sum + words[sum & 3]);
    sum += 0x9e3779b9;
    b += ((a << 4 ^ a >> 5) + a) ^ (sum + words[sum >> 11 & 3]);
  }
  return a ^ b;
}

KEPT u32 rc4(void) {
  u8 *s = (u8 *)out, j = 0, sum = 0;
  for (int i = 0; i < 256; i++) s[i] = i;
  for (int n = 0; n < 600; n++) {
    u8 i = n, t = s[i];
    j += t + bytes[n], s[i] = s[j], s[j] = t;
    sum ^= s[(u8)(s[i] + t)];
  }
  return sum;
}

KEPT u32 insertion_sort(void) {
  for (int i = 1; i < 80; i++) {
    u32 value = words[i];
    int j = i;
    for (; j > 0 && words[j - 1] > value; j--) words[j] = words[j - 1];
    words[j] = value;
  }
  return words[40];
}

KEPT void quick(u8 *low, u8 *high) {
  if (low >= high) return;
  u8 pivot = *high, *at = low, t;
  for (u8 *p = low; p < high; p++)
    if (*p < pivot) t = *p, *p = *at, *at++ = t;
  *high = *at, *at = pivot;
  quick(low, at - 1), quick(at + 1, high);
}

KEPT u32 quicksort(void) { return quick(bytes, bytes + 160), words[9]; }

KEPT u32 search(void) {
  u32 found = 0;
  for (int i = 0; i < 256; i++) out[i] = 3 * i;
  for (int i = 0; i < 120; i++) {
    int low = 0, high = 256;
    while (low < high) {
      int middle = (low + high) / 2;
      if (out[middle] < (words[i] & 511)) low = middle + 1;
      else high = middle;
    }
    found += low;
  }
  return found;
}

KEPT u32 fir(void) {
  const int16_t *x = (const int16_t *)words;
  for (int i = 0; i < 80; i++) {
    int sum = 0;
    for (int k = 0; k < 16; k++) sum += x[i + k] * (x[400 + k] >> 4);
    out[i] = sum >> 15;
  }
  return out[7];
}

KEPT u32 long_product(void) {
  for (int i = 0; i < 20; i++) {
    u64 carry = 0;
    for (int j = 0; j < 20; j++) {
      carry += (u64)words[i] * words[32 + j] + out[i + j];
      out[i + j] = carry, carry >>= 32;
    }
    out[i + 20] = carry;
  }
  return out[20];
}

KEPT u32 butterflies(void) {
  int16_t *r = (int16_t *)out;
  for (int i = 0; i < 128; i++) r[i] = words[i] & 2047;
  for (int length = 64, k = 0; length >= 1; length /= 2)
    for (int start = 0; start < 128; start += 2 * length, k++)
      for (int j = start; j < start + length; j++) {
        int product = (words[k] & 2047) * r[j + length];
        int16_t t = (product - (int16_t)(product * -3327) * 3329) >> 16;
        r[j + length] = r[j] - t, r[j] += t;
      }
  return out[3];
}

KEPT u32 murmur(void) {
  u32 h = 1;
  for (int i = 0; i < 512; i++) {
    u32 k = rotr(words[i & 255] * 0xcc9e2d51, 17) * 0x1b873593;
    h = rotr(h ^ k, 19) * 5 + 0xe6546b64;
  }
  return h;
}

KEPT u32 gcd(void) {
  u32 sum = 0;
  for (int i = 0; i < 20; i++) {
    u32 a = words[i], b = words[i + 100] >> 4, t;
    while (b) t = a % b, a = b, b = t;
    sum += a;
  }
  return sum;
}

KEPT u32 decimal(void) {
  static volatile u32 ten = 10;
  u8 *text = (u8 *)out;
  for (int i = 0; i < 24; i++)
    for (u32 n = words[i] >> (i & 15), base = ten; n; n /= base) *text++ = '0' + n % base;
  return out[2];
}

KEPT u32 sieve(void) {
  u8 *is_composite = (u8 *)out;
  u32 primes = 0;
  for (int i = 2; i < 900; i++)
    if (!is_composite[i]) {
      primes++;
      for (int j = 2 * i; j < 900; j += i) is_composite[j] = 1;
    }
  return primes;
}

KEPT u32 copy(void) {
  for (int round = 0; round < 4; round++) {
    for (int i = 0; i < 256; i++) ((volatile u32 *)out)[i] = words[i];
    for (int i = 0; i < 200; i++) ((volatile u8 *)out)[i + round] = bytes[i];
  }
  return out[5];
}

KEPT u32 chase(void) {
  for (int i = 0; i < 256; i++) out[i] = (u32)&out[(5 * i + 17) & 255];
  u32 at = (u32)out;
  for (int i = 0; i < 2000; i++) at = *(volatile u32 *)at;
  return at;
}

KEPT __attribute__((noinline)) u32 fib(u32 n) { return n < 2 ? n : fib(n - 1) + (fib(n - 2) | 1); }
KEPT u32 calls(void) { return fib(13); }

KEPT u32 hamming(void) {
  u32 sum = 0;
  for (int i = 0; i < 512; i++) {
    u32 x = words[i & 255] ^ words[i >> 1];
    x -= x >> 1 & 0x55555555, x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f, x += x >> 8, sum += (x + (x >> 16)) & 63;
  }
  return sum;
}

KEPT u32 differences(void) {
  u32 sum = 0;
  for (int i = 0; i < 1000; i++) {
    int d = bytes[i] - bytes[i + 16];
    sum += d < 0 ? -d : d;
  }
  return sum;
}

KEPT u32 tokens(void) {
  u32 counts = 0, number = 0, state = 0;
  for (int i = 0; i < 700; i++) {
    int c = 32 + (bytes[i] & 63);
    if (c >= '0' && c <= '9') number = 10 * (state == 1 ? number : 0) + c - '0', state = 1;
    else if (c >= 'A' && c <= 'Z') counts += state != 2, state = 2;
    else out[c] += number, state = 0;
  }
  return counts + number;
}

KEPT u32 edit_distance(void) {
  for (int j = 0; j <= 24; j++) out[j] = j;
  for (int i = 0; i < 28; i++) {
    u32 diagonal = out[0]++;
    for (int j = 1; j <= 24; j++) {
      u32 best = diagonal + ((bytes[i] & 3) != (bytes[99 + j] & 3));
      diagonal = out[j];
      if (diagonal + 1 < best) best = diagonal + 1;
      out[j] = out[j - 1] + 1 < best ? out[j - 1] + 1 : best;
    }
  }
  return out[24];
}

KEPT u32 cordic(void) {
  u32 sum = 0;
  for (int i = 0; i < 60; i++) {
    int x = 0x26dd3b6a, y = 0, z = (int)words[i] >> 2, t;
    for (int k = 0; k < 16; k++)
      if (z >= 0) t = x, x -= y >> k, y += t >> k, z -= 0x3243f6a8 >> k;
      else t = x, x += y >> k, y -= t >> k, z += 0x3243f6a8 >> k;
    sum += x ^ y;
  }
  return sum;
}

KEPT u32 base64(void) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  u8 *text = (u8 *)out;
  for (int i = 0; i < 750; i += 3) {
    u32 group = bytes[i] << 16 | bytes[i + 1] << 8 | bytes[i + 2];
    for (int shift = 18; shift >= 0; shift -= 6) *text++ = digits[group >> shift & 63];
  }
  return out[50];
}

KEPT u32 adler(void) {
  u32 a = 1, b = 0;
  for (int i = 0; i < 1024; i++) {
    a += bytes[i], b += a;
    if (a >= 65521) a -= 65521;
    if (b >= 65521) b -= 65521;
  }
  return b << 16 | a;
}

KEPT u32 blur(void) {
  for (int y = 1; y < 15; y++)
    for (int x = 1; x < 31; x++) {
      const u8 *p = bytes + 32 * y + x;
      ((u8 *)out)[32 * y + x] = (p[-32] + p[32] + p[-1] + p[1] + 4 * p[0]) >> 3;
    }
  return out[20];
}

KEPT u32 square_roots(void) {
  u32 sum = 0;
  for (int i = 0; i < 70; i++) {
    u32 n = words[i], root = 0;
    for (u32 bit = 1u << 30; bit; bit >>= 2)
      if (n >= root + bit) n -= root + bit, root = (root >> 1) + bit;
      else root >>= 1;
    sum += root;
  }
  return sum;
}

KEPT u32 speck(void) {
  u32 x = words[0], y = words[1];
  for (int i = 0; i < 800; i++) x = (rotr(x, 8) + y) ^ words[i & 31], y = rotr(y, 29) ^ x;
  return x ^ y;
}

KEPT u32 mandelbrot(void) {
  u32 steps = 0;
  for (int p = 0; p < 64; p++) {
    int cx = (p & 7) * 1300 - 8000, cy = (p >> 3) * 1100 - 4400, x = 0, y = 0, t;
    for (int n = 0; n < 12 && x * x + y * y < 4 << 24; n++, steps++)
      t = ((x * x - y * y) >> 12) + cx, y = (x * y >> 11) + cy, x = t;
  }
  return steps;
}

KEPT u32 histogram(void) {
  for (int i = 0; i < 1024; i++) out[bytes[i]]++;
  for (int i = 1; i < 256; i++) out[i] += out[i - 1];
  return out[128];
}

/* The rest took no part in the fit, nor in choosing what to fit. */

KEPT u32 md5_rounds(void) {
  u32 a = words[0], b = words[1], c = words[2], d = words[3];
  for (int i = 0; i < 500; i++) {
    u32 f = a + ((b & c) | (~b & d)) + words[i & 15] + words[16 + (i & 63)];
    a = d, d = c, c = b, b += rotr(f, 25);
  }
  return a ^ b;
}

KEPT u32 heap_sort(void) {
  int16_t *x = (int16_t *)words, t;
  for (int n = 100, first = n / 2; n > 1;) {
    if (first > 0) first--;
    else t = x[--n], x[n] = x[0], x[0] = t;
    for (int at = first, child; (child = 2 * at + 1) < n; at = child) {
      child += child + 1 < n && x[child + 1] > x[child];
      if (x[at] >= x[child]) break;
      t = x[at], x[at] = x[child], x[child] = t;
    }
  }
  return words[10];
}

KEPT u32 biquad(void) {
  int y1 = 0, y2 = 0;
  const int16_t *x = (const int16_t *)words;
  for (int i = 2; i < 500; i++) {
    int y = (1107 * x[i] + 2213 * x[i - 1] + 1109 * x[i - 2] + 18727 * y1 - 6763 * y2) >> 14;
    y2 = y1, y1 = y, ((int16_t *)out)[i] = y;
  }
  return y1;
}

KEPT u32 run_lengths(void) {
  u8 *to = (u8 *)out;
  for (int i = 0; i < 900;) {
    int value = bytes[i] >> 7, length = 0;
    while (i < 900 && bytes[i] >> 7 == value) i++, length++;
    *to++ = value << 7 | length;
  }
  return to - (u8 *)out;
}

KEPT u32 gf_products(void) {
  u32 sum = 0;
  for (int i = 0; i < 130; i++) {
    u8 a = bytes[i], b = bytes[i + 200], product = 0;
    for (; b; b >>= 1, a = a << 1 ^ (a & 128 ? 0x1b : 0)) product ^= b & 1 ? a : 0;
    sum += product;
  }
  return sum;
}

KEPT u32 powers(void) {
  u32 sum = 0;
  for (int i = 0; i < 14; i++) {
    u32 base = words[i] & 0x7fff, modulus = (words[i + 20] & 0xffff) | 1, result = 1;
    for (u32 e = words[i + 40] & 0xfff; e; e >>= 1, base = base * base % modulus)
      if (e & 1) result = result * base % modulus;
    sum += result;
  }
  return sum;
}

KEPT u32 shortest_paths(void) {
  for (int k = 0; k < 11; k++)
    for (int i = 0; i < 11; i++)
      for (int j = 0; j < 11; j++)
        if (bytes[16 * i + k] + bytes[16 * k + j] < bytes[16 * i + j])
          bytes[16 * i + j] = bytes[16 * i + k] + bytes[16 * k + j];
  return words[1];
}

KEPT u32 hash_table(void) {
  u32 probes = 0;
  for (int i = 0; i < 200; i++) {
    u32 h = 2166136261u;
    for (int k = 0; k < 4; k++) h = (h ^ bytes[4 * i + k]) * 16777619;
    while (out[h & 255]) h++, probes++;
    out[h & 255] = words[i];
  }
  return probes;
}

KEPT u32 substrings(void) {
  u32 found = 0;
  for (int i = 0; i < 1000; i++) {
    int k = 0;
    while (k < 8 && (bytes[i + k] & 3) == (bytes[1010 + k] & 3)) k++;
    found += k;
  }
  return found;
}

KEPT u32 bit_fields(void) {
  u32 held = 0, count = 0, *to = out;
  for (int i = 0; i < 600; i++) {
    u32 width = 1 + (bytes[i] & 7), value = bytes[i + 1] & ((1 << width) - 1);
    held |= value << count, count += width;
    if (count >= 24) *to++ = held & 0xffffff, held >>= 24, count -= 24;
  }
  return out[30];
}

u32 bench(void) { return KERNEL(); }
