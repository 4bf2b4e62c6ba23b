// Clocks a CXXRTL model for rtl/cxxrtl.py. It links against no C++ library, which zig would take
// a minute to build. So it does without CXXRTL's debug interface, and `members.h` lists the state.
#include <cstdio>
#include <cstdlib>
#include <cstring>

// CXXRTL forces its templates inline before they are simplified, which triples the time to compile.
#define __always_inline__
#include "design.cc"

void *operator new(size_t size) { return malloc(size); }
void *operator new[](size_t size) { return malloc(size); }
void operator delete(void *block) noexcept { free(block); }
void operator delete[](void *block) noexcept { free(block); }

namespace {

struct Member {
  uint32_t *now;
  uint32_t *seen;    // just before the last clock edge; null for a memory
  uint32_t *dumped;  // in the waveform
  size_t width;
  size_t bytes() const { return (width + 31) / 32 * 4; }
};

struct Simulator {
  cxxrtl_design::p_top top;
  std::vector<Member> members;  // the ports come first
  size_t ports = 0, cycle = 0;
  bool settles_at_once = false;
  FILE *vcd = nullptr;

  template <size_t Bits> void add(cxxrtl::value<Bits> &v) {
    members.push_back({v.data, new uint32_t[v.chunks](), new uint32_t[v.chunks](), Bits});
  }
  template <size_t Bits> void add(cxxrtl::wire<Bits> &w) { add(w.curr); }
  template <size_t Bits> void add(cxxrtl::memory<Bits> &m) {
    members.push_back({m.data[0].data, nullptr, nullptr, Bits});
  }

  void sample() {
    for (size_t k = 0; k < ports; k++) memcpy(members[k].seen, members[k].now, members[k].bytes());
  }

  // Identifier 0 is the clock's, and k + 1 that of member k.
  void dump() {
    fprintf(vcd, "#%zu\n1v0\n", 10 * cycle);
    for (size_t k = 0; k < members.size(); k++) {
      Member &m = members[k];
      if (!m.dumped || (cycle && !memcmp(m.dumped, m.now, m.bytes()))) continue;
      memcpy(m.dumped, m.now, m.bytes());
      fputc('b', vcd);
      for (size_t bit = m.width; bit--;) fputc('0' + (m.now[bit / 32] >> bit % 32 & 1), vcd);
      fprintf(vcd, " v%zu\n", k + 1);
    }
    fprintf(vcd, "#%zu\n0v0\n", 10 * cycle + 5);
  }

  void set_clock(bool level) {
#ifdef CLOCKED
    top.prev_p_clk.set(false);
    top.p_clk.set(level);
#endif
  }

  void settle() {
    set_clock(false);
    do settles_at_once = top.eval();
    while (top.commit() && !settles_at_once);
  }

  // One evaluation gives both this cycle's outputs and the next cycle's state.
  void tick() {
    if (!settles_at_once) settle();
    set_clock(true);
    top.eval();
    if (vcd) dump();
    sample();
    top.commit();
    cycle++;
  }
};

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Simulator *neura_start(size_t ports) {
  Simulator *sim = new Simulator;
#define MEMBER(name) sim->add(sim->top.name);
#include "members.h"
  sim->ports = ports;
  return sim;
}

// Appends each cycle from now on to a file that has its header.
EXPORT int neura_trace(Simulator *sim, const char *path) { return !!(sim->vcd = fopen(path, "a")); }

// Gives 0 if the waveform could not be written whole.
EXPORT int neura_stop(Simulator *sim) {
  bool failed = sim->vcd && (ferror(sim->vcd) | fclose(sim->vcd));
  for (Member &m : sim->members) delete[] m.seen, delete[] m.dumped;
  delete sim;
  return !failed;
}

EXPORT void *neura_now(Simulator *sim, size_t member) { return sim->members[member].now; }
EXPORT void *neura_seen(Simulator *sim, size_t member) { return sim->members[member].seen; }

EXPORT void neura_settle(Simulator *sim) {
  sim->settle();
  sim->sample();
}

// `ports` lists the driven ones and then the recorded ones, and `data` has an array for each.
EXPORT size_t neura_run(Simulator *sim, size_t cycles, ptrdiff_t until, size_t driven, size_t total,
                        const size_t *ports, char **data) {
  for (size_t cycle = 0; cycle < cycles; cycle++) {
    for (size_t k = 0; k < driven; k++) {
      Member &m = sim->members[ports[k]];
      memcpy(m.now, data[k] + cycle * m.bytes(), m.bytes());
    }
    sim->tick();
    for (size_t k = driven; k < total; k++) {
      Member &m = sim->members[ports[k]];
      memcpy(data[k] + cycle * m.bytes(), m.seen, m.bytes());
    }
    if (until >= 0 && *sim->members[until].seen) return cycle + 1;
  }
  return cycles;
}
