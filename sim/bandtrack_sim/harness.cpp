// The Verilated core, with an AXI4-Lite master on its registers and a memory on its read port.
// The clock loop is here so that Python pays for one call per access, not per cycle.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <random>
#include <vector>

#include "Vtop.h"
#include "verilated.h"

namespace {

constexpr int kResetCycles = 16;
constexpr int kAccessCycles = 1000;  // a register access that takes longer will never end
constexpr uint8_t kOkay = 0, kSlaveError = 2, kDecodeError = 3;
constexpr int64_t kNoAnswer = -1;

// Python reads and writes these in place: keep in step with `State` in simulator.py.
struct State {
    uint64_t cycles;
    uint64_t accesses;
    uint64_t beats;
    uint64_t stray_beats;
    uint64_t first_stray_address;
    uint64_t failing_beats;
    uint32_t least_latency;
    uint32_t most_latency;
    uint32_t outstanding;
    uint32_t stall_percent;
    uint32_t hung;
};

struct Burst {
    uint64_t due, address;
    uint32_t beats;
};

struct Region {
    const uint8_t* bytes;
    uint64_t size;
};

// The register handshakes of one clock.
struct Handshakes {
    bool aw, w, b, ar, r;
    uint32_t word;
    uint8_t response;
};

VerilatedContext* on_one_thread(VerilatedContext* context) {
    context->threads(1);
    return context;
}

// A build with taps (see probe.py) logs them on each clock on which one is valid. For any other
// build the second overload is chosen, and costs nothing.
template <class Top>
auto log_taps(const Top& top, std::vector<uint8_t>& log) -> decltype(void(top.taps_any)) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(&top.taps_record);
    if (top.taps_any) log.insert(log.end(), bytes, bytes + sizeof(top.taps_record));
}
template <class... Others>
void log_taps(const Others&...) {}

class Simulator {
public:
    Simulator(State* state, uint32_t seed) : state_(*state), random_(seed) { reset(); }
    ~Simulator() { top_.final(); }

    std::map<uint64_t, Region> regions;
    std::vector<uint8_t> taps;

    void reset() {
        top_.aresetn = 0;
        top_.s_axi_awvalid = top_.s_axi_wvalid = top_.s_axi_arvalid = 0;
        top_.s_axi_bready = top_.s_axi_rready = 1;
        top_.s_axi_wstrb = 0xF;
        for (int i = 0; i < kResetCycles; i++) {
            bursts_.clear();
            top_.m_axi_arready = top_.m_axi_rvalid = 0;
            tick();
        }
        top_.aresetn = 1;
        tick();
    }

    int64_t read(uint32_t offset) {
        top_.s_axi_araddr = offset;
        top_.s_axi_arvalid = 1;
        for (int i = 0; i < kAccessCycles; i++) {
            const Handshakes seen = tick();
            if (seen.ar) top_.s_axi_arvalid = 0;
            if (seen.r) return seen.word;
        }
        return kNoAnswer;
    }

    int64_t write(uint32_t offset, uint32_t word) {
        top_.s_axi_awaddr = offset;
        top_.s_axi_wdata = word;
        top_.s_axi_awvalid = top_.s_axi_wvalid = 1;
        for (int i = 0; i < kAccessCycles; i++) {
            const Handshakes seen = tick();
            if (seen.aw) top_.s_axi_awvalid = 0;
            if (seen.w) top_.s_axi_wvalid = 0;
            if (seen.b) return seen.response == kOkay ? 0 : kNoAnswer;
        }
        return kNoAnswer;
    }

    int64_t poll(uint32_t offset, uint32_t mask, uint64_t cycles) {
        const uint64_t deadline = state_.cycles + cycles;
        int64_t word;
        do word = read(offset);
        while (word != kNoAnswer && !(word & mask) && state_.cycles < deadline);
        return word;
    }

    Handshakes tick() {
        top_.aclk = 0;
        top_.eval();
        const Handshakes seen{top_.s_axi_awvalid && top_.s_axi_awready,
                              top_.s_axi_wvalid && top_.s_axi_wready,
                              top_.s_axi_bvalid != 0,
                              top_.s_axi_arvalid && top_.s_axi_arready,
                              top_.s_axi_rvalid != 0,
                              top_.s_axi_rdata,
                              top_.s_axi_bresp};
        log_taps(top_, taps);
        const bool beat_taken = top_.m_axi_rvalid && top_.m_axi_rready;
        if (top_.m_axi_arvalid && top_.m_axi_arready)
            bursts_.push_back({state_.cycles + latency(), top_.m_axi_araddr, top_.m_axi_arlen + 1u});
        top_.aclk = 1;
        top_.eval();
        state_.cycles++;

        if (beat_taken) {
            top_.m_axi_rvalid = 0;
            if (top_.m_axi_rlast) bursts_.pop_front();
        }
        top_.m_axi_arready = !stall() && bursts_.size() < state_.outstanding;
        const bool due = !bursts_.empty() && bursts_.front().due <= state_.cycles;
        if (due && !top_.m_axi_rvalid && !state_.hung && !stall()) offer_beat();
        return seen;
    }

private:
    static constexpr uint64_t kBeatBytes = sizeof(Vtop::m_axi_rdata);

    uint32_t latency() {
        return state_.least_latency + random_() % (state_.most_latency - state_.least_latency + 1);
    }

    bool stall() { return state_.stall_percent && random_() % 100 < state_.stall_percent; }

    const uint8_t* find_beat(uint64_t address) const {
        auto after = regions.upper_bound(address);
        if (after == regions.begin()) return nullptr;
        const auto& [start, region] = *--after;
        return address + kBeatBytes <= start + region.size ? region.bytes + (address - start)
                                                           : nullptr;
    }

    void offer_beat() {
        Burst& burst = bursts_.front();
        top_.m_axi_rresp = kOkay;
        if (const uint8_t* bytes = find_beat(burst.address)) {
            std::memcpy(&top_.m_axi_rdata, bytes, kBeatBytes);
        } else {
            if (state_.stray_beats++ == 0) state_.first_stray_address = burst.address;
            top_.m_axi_rresp = kDecodeError;
        }
        if (state_.failing_beats) {
            state_.failing_beats--;
            top_.m_axi_rresp = kSlaveError;
        }
        state_.beats++;
        burst.address += kBeatBytes;
        top_.m_axi_rvalid = 1;
        top_.m_axi_rlast = --burst.beats == 0;
    }

    State& state_;
    std::mt19937 random_;
    VerilatedContext context_;
    Vtop top_{on_one_thread(&context_)};
    std::deque<Burst> bursts_;  // each holds its place until its last beat is taken
};

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default")))
#define SELF static_cast<Simulator*>(self)

EXPORT void* sim_open(void* state, uint32_t seed) {
    return new Simulator(static_cast<State*>(state), seed);
}
EXPORT void sim_close(void* self) { delete SELF; }
EXPORT void sim_reset(void* self) { SELF->reset(); }
EXPORT int64_t sim_read(void* self, uint32_t offset) { return SELF->read(offset); }
EXPORT int64_t sim_write(void* self, uint32_t offset, uint32_t word) {
    return SELF->write(offset, word);
}
EXPORT int64_t sim_poll(void* self, uint32_t offset, uint32_t mask, uint64_t cycles) {
    return SELF->poll(offset, mask, cycles);
}
EXPORT void sim_run(void* self, uint64_t cycles) {
    while (cycles--) SELF->tick();
}
EXPORT uint64_t sim_tapped_size(void* self) { return SELF->taps.size(); }
EXPORT void sim_take_tapped(void* self, uint8_t* into) {
    std::copy(SELF->taps.begin(), SELF->taps.end(), into);
    SELF->taps.clear();
}
EXPORT void sim_map(void* self, uint64_t address, const uint8_t* bytes, uint64_t size) {
    SELF->regions[address] = {bytes, size};
}
EXPORT void sim_unmap(void* self, uint64_t address) { SELF->regions.erase(address); }
