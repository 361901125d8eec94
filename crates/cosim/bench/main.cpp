// Memory, devices and clock for the module `bench`.
//
//   bench TOHOST FETCH_WAIT DATA_WAIT MAX_CYCLES
//
// It reads the file `memory`: for each segment an address, a length and the bytes. It leaves there
// what the segments hold in the end, and writes `trace`, `output` and `ending.toml`.
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <unordered_map>
#include <vector>

#include "Vbench.h"
#include "verilated.h"

namespace {

constexpr uint32_t UART = 0x10000000, UART_STATUS = UART + 4, FINISHER = 0x100000;
constexpr uint32_t MTIMECMP = 0x02004000, MTIME = 0x0200bff8;

struct Platform {
  std::unordered_map<uint32_t, std::array<uint32_t, 1024>> pages;
  uint32_t tohost = 0;
  uint64_t cycle = 0, mtimecmp = ~0ull;
  FILE *output = nullptr;
  int64_t exit_code = -1;

  uint32_t &word(uint32_t address) { return pages[address >> 12][address >> 2 & 1023]; }

  uint32_t load(uint32_t address) {
    const int half = address & 4 ? 32 : 0;
    if (address == UART_STATUS) return 0x6000;  // Ready to send.
    if ((address & ~4u) == MTIME) return cycle >> half;
    if ((address & ~4u) == MTIMECMP) return mtimecmp >> half;
    return word(address);
  }

  void store(uint32_t address, uint32_t value, unsigned lanes) {
    uint32_t mask = 0;
    for (int lane = 0; lane < 4; lane++) mask |= (lanes >> lane & 1) * (0xffu << 8 * lane);
    value = (load(address) & ~mask) | (value & mask);
    const int half = address & 4 ? 32 : 0;
    if (address == UART) {
      if (lanes & 1) fputc(value & 0xff, output);
    } else if ((address & ~4u) == MTIMECMP) {
      mtimecmp = (mtimecmp & ~(0xffffffffull << half)) | uint64_t(value) << half;
    } else {
      word(address) = value;
    }
    if (address == tohost && (value & 1)) exit_code = value >> 1;
    if (address == FINISHER && (value & 0xffff) == 0x5555) exit_code = 0;
    if (address == FINISHER && (value & 0xffff) == 0x3333) exit_code = value >> 16 ? value >> 16 : 1;
  }
};

FILE *open(const char *name, const char *mode) {
  FILE *file = fopen(name, mode);
  if (!file) perror(name), exit(1);
  return file;
}

using Segments = std::vector<std::array<uint32_t, 2>>;

Segments read_memory(Platform &platform) {
  Segments segments;
  FILE *file = open("memory", "rb");
  for (std::array<uint32_t, 2> head; fread(head.data(), 4, 2, file) == 2; segments.push_back(head))
    for (uint32_t at = head[0]; at != head[0] + head[1]; at++)
      platform.word(at) |= uint32_t(fgetc(file) & 0xff) << 8 * (at & 3);
  fclose(file);
  return segments;
}

void write_memory(Platform &platform, const Segments &segments) {
  FILE *file = open("memory", "wb");
  for (const auto &head : segments)
    for (uint32_t at = head[0]; at != head[0] + head[1]; at++)
      fputc(platform.word(at) >> 8 * (at & 3) & 0xff, file);
  fclose(file);
}

}  // namespace

int main(int count, char **arguments) {
  if (count != 5) return 2;
  const auto number = [&](int index) { return strtoull(arguments[index], nullptr, 10); };
  const uint64_t fetch_wait = number(2), data_wait = number(3), max_cycles = number(4);
  Platform platform;
  platform.tohost = number(1);
  platform.output = open("output", "wb");
  const Segments segments = read_memory(platform);
  FILE *trace = open("trace", "w");

  VerilatedContext context;
  context.threads(1);
  Vbench top(&context);
  top.rst_n = 1, top.eval();
  top.rst_n = 0, top.eval();
  for (int edge = 0; edge < 8; edge++) top.clk = !top.clk, top.eval();
  top.rst_n = 1, top.i_ready = !fetch_wait, top.d_ready = !data_wait;

  uint64_t fetch_waited = 0, data_waited = 0, kills = 0;
  for (; platform.exit_code < 0 && !top.halted && platform.cycle < max_cycles; platform.cycle++) {
    top.cycle = platform.cycle;
    top.timer_irq = platform.cycle >= platform.mtimecmp;
    top.clk = 0, top.eval();
    if (top.retire) fprintf(trace, "%" PRIu64 " %08x\n", uint64_t(top.retire_cycle), top.retire_pc);
    kills += top.killed;
    const bool fetches = top.i_req && top.i_ready, accesses = top.d_req && top.d_ready;
    fetch_waited = top.i_req && !fetches ? fetch_waited + 1 : 0;
    data_waited = top.d_req && !accesses ? data_waited + 1 : 0;
    const uint32_t fetched = fetches ? platform.word(top.i_addr) : top.i_rdata;
    const uint32_t loaded = accesses && !top.d_we ? platform.load(top.d_addr & ~3u) : top.d_rdata;
    if (accesses && top.d_we) platform.store(top.d_addr & ~3u, top.d_wdata, top.d_be);
    top.clk = 1, top.eval();
    top.i_rvalid = fetches, top.i_rdata = fetched, top.i_ready = fetch_waited >= fetch_wait;
    top.d_rvalid = accesses, top.d_rdata = loaded, top.d_ready = data_waited >= data_wait;
  }
  top.final();

  write_memory(platform, segments);
  FILE *ending = open("ending.toml", "w");
  fprintf(ending, "killed = %" PRIu64 "\n", kills);
  if (platform.exit_code >= 0) fprintf(ending, "exit_code = %" PRId64 "\n", platform.exit_code);
  return fclose(ending) | fclose(trace) | fclose(platform.output);
}
