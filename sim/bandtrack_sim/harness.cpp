// The Verilated core, with an AXI4-Lite master on its registers, a memory on its own masters, and
// a camera. The clock loop is here so that Python pays for one call per access, not per cycle.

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
    uint64_t written_beats;
    uint64_t stray_beats;
    uint64_t first_stray_address;
    uint64_t failing_beats;
    uint64_t video_beats;
    uint64_t video_stalls;
    uint32_t least_latency;
    uint32_t most_latency;
    uint32_t outstanding;
    uint32_t stall_percent;
    uint32_t hung;
};

struct Burst {
    uint64_t due, address;
    uint32_t beats;
    uint8_t response = kOkay;
};

// Keep in step with `VIDEO_BEAT` in video.py.
struct VideoBeat {
    uint64_t data;
    uint32_t pause;  // idle clocks before it
    uint8_t user, last;
};

struct Region {
    uint8_t* bytes;
    uint64_t size;
};

// One direction of an AXI master. Each burst holds its place until it has been answered in full.
struct Port {
    const CData* address_valid;
    CData* address_ready;
    const IData* address;
    const CData* length;
    void* data;
    CData *data_valid, *data_ready, *last;
    CData* response;
    CData* response_valid = nullptr;  // of a write
    std::deque<Burst> bursts = {}, written = {};
};

// Each adds a port if the design has it. For any other the second overload is chosen.
#define READS(name)                                                                           \
    template <class Top>                                                                      \
    auto reads_##name(Top& t, std::vector<Port>& ports)->decltype(void(t.name##_arvalid)) {   \
        ports.push_back({&t.name##_arvalid, &t.name##_arready, &t.name##_araddr,              \
                         &t.name##_arlen, &t.name##_rdata, &t.name##_rvalid,                  \
                         &t.name##_rready, &t.name##_rlast, &t.name##_rresp});                \
    }                                                                                         \
    template <class... Others>                                                                \
    void reads_##name(const Others&...) {}
#define WRITES(name)                                                                          \
    template <class Top>                                                                      \
    auto writes_##name(Top& t, std::vector<Port>& ports)->decltype(void(t.name##_awvalid)) {  \
        ports.push_back({&t.name##_awvalid, &t.name##_awready, &t.name##_awaddr,              \
                         &t.name##_awlen, &t.name##_wdata, &t.name##_wvalid,                  \
                         &t.name##_wready, &t.name##_wlast, &t.name##_bresp,                  \
                         &t.name##_bvalid});                                                  \
    }                                                                                         \
    template <class... Others>                                                                \
    void writes_##name(const Others&...) {}

READS(m_axi_state)
READS(m_axi_frame0)
READS(m_axi_frame1)
READS(m_axi_frame2)
WRITES(m_axi_state)
WRITES(m_axi_frame0)

// Verilator renames a port that is called as a word of C++ or of its compilers is.
template <class Top>
auto interrupted(const Top& top) -> decltype(bool(top.__SYM__interrupt)) {
    return top.__SYM__interrupt;
}
template <class... Others>
bool interrupted(const Others&...) {
    return false;
}

// Sets the video input for one clock, if the design has one. A camera cannot wait for `tready`.
template <class Top>
auto film(Top& top, std::deque<VideoBeat>& beats, State& state)
    -> decltype(void(top.s_axis_video_tvalid)) {
    top.s_axis_video_tvalid = !beats.empty() && beats.front().pause-- == 0;
    if (!top.s_axis_video_tvalid) return;
    top.s_axis_video_tdata = beats.front().data;
    top.s_axis_video_tuser = beats.front().user;
    top.s_axis_video_tlast = beats.front().last;
    beats.pop_front();
    state.video_beats++;
    state.video_stalls += !top.s_axis_video_tready;
}
template <class... Others>
void film(const Others&...) {}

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
    Simulator(State* state, uint32_t seed) : state_(*state), random_(seed) {
        reads_m_axi_state(top_, reads_);
        reads_m_axi_frame0(top_, reads_);
        reads_m_axi_frame1(top_, reads_);
        reads_m_axi_frame2(top_, reads_);
        writes_m_axi_state(top_, writes_);
        writes_m_axi_frame0(top_, writes_);
        reset();
    }
    ~Simulator() { top_.final(); }

    std::map<uint64_t, Region> regions;
    std::vector<uint8_t> taps;
    std::deque<VideoBeat> video;

    void reset() {
        top_.aresetn = 0;
        top_.s_axi_awvalid = top_.s_axi_wvalid = top_.s_axi_arvalid = 0;
        top_.s_axi_bready = top_.s_axi_rready = 1;
        top_.s_axi_wstrb = 0xF;
        for (int i = 0; i < kResetCycles; i++) {
            for (Port& port : reads_) port.bursts = {}, *port.address_ready = *port.data_valid = 0;
            for (Port& port : writes_) {
                port.bursts = port.written = {};
                *port.address_ready = *port.data_ready = *port.response_valid = 0;
            }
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

    bool sleep(uint64_t cycles) {
        while (cycles-- && !interrupted(top_)) tick();
        return interrupted(top_);
    }

    Handshakes tick() {
        film(top_, video, state_);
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
        unsigned taken = 0;  // a bit for each port that reads
        for (size_t i = 0; i < reads_.size(); i++) {
            taken |= (*reads_[i].data_valid && *reads_[i].data_ready) << i;
            take_address(reads_[i]);
        }
        for (Port& port : writes_) {
            if (*port.data_valid && *port.data_ready) write_beat(port);
            take_address(port);
        }
        top_.aclk = 1;
        top_.eval();
        state_.cycles++;

        for (size_t i = 0; i < reads_.size(); i++) serve_reads(reads_[i], taken >> i & 1);
        for (Port& port : writes_) serve_writes(port);
        return seen;
    }

private:
    static constexpr uint64_t kBeatBytes = sizeof(Vtop::m_axi_frame0_rdata);

    uint32_t latency() {
        return state_.least_latency + random_() % (state_.most_latency - state_.least_latency + 1);
    }

    bool stall() { return state_.stall_percent && random_() % 100 < state_.stall_percent; }

    bool is_due(const std::deque<Burst>& bursts) {
        return !bursts.empty() && bursts.front().due <= state_.cycles && !state_.hung && !stall();
    }

    void take_address(Port& port) {
        if (*port.address_valid && *port.address_ready)
            port.bursts.push_back({state_.cycles + latency(), *port.address, *port.length + 1u});
    }

    void serve_reads(Port& port, bool taken) {
        if (taken) {
            *port.data_valid = 0;
            if (*port.last) port.bursts.pop_front();
        }
        *port.address_ready = !stall() && port.bursts.size() < state_.outstanding;
        if (*port.data_valid || !is_due(port.bursts)) return;
        Burst& burst = port.bursts.front();
        burst.response = kOkay;
        if (const uint8_t* bytes = next_beat(burst)) std::memcpy(port.data, bytes, kBeatBytes);
        state_.beats++;
        *port.response = burst.response;
        *port.data_valid = 1;
        *port.last = burst.beats == 0;
    }

    // A burst is answered a latency after its last beat. The core is always ready for that.
    void serve_writes(Port& port) {
        if (*port.response_valid) port.written.pop_front();
        *port.response_valid = is_due(port.written);
        if (*port.response_valid) *port.response = port.written.front().response;
        *port.address_ready =
            !stall() && port.bursts.size() + port.written.size() < state_.outstanding;
        *port.data_ready = !port.bursts.empty() && !state_.hung && !stall();
    }

    void write_beat(Port& port) {
        Burst& burst = port.bursts.front();
        if (uint8_t* bytes = next_beat(burst)) std::memcpy(bytes, port.data, kBeatBytes);
        state_.written_beats++;
        if (burst.beats) return;
        burst.due = state_.cycles + latency();
        port.written.push_back(burst);
        port.bursts.pop_front();
    }

    // Moves the burst on by a beat. Gives that beat's bytes, if there are any.
    uint8_t* next_beat(Burst& burst) {
        uint8_t* bytes = find_beat(burst.address);
        if (!bytes) {
            if (state_.stray_beats++ == 0) state_.first_stray_address = burst.address;
            burst.response = kDecodeError;
        }
        if (state_.failing_beats) {
            state_.failing_beats--;
            burst.response = kSlaveError;
        }
        burst.address += kBeatBytes;
        burst.beats--;
        return bytes;
    }

    uint8_t* find_beat(uint64_t address) const {
        auto after = regions.upper_bound(address);
        if (after == regions.begin()) return nullptr;
        const auto& [start, region] = *--after;
        return address + kBeatBytes <= start + region.size ? region.bytes + (address - start)
                                                           : nullptr;
    }

    State& state_;
    std::mt19937 random_;
    VerilatedContext context_;
    Vtop top_{on_one_thread(&context_)};
    std::vector<Port> reads_, writes_;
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
EXPORT int64_t sim_sleep(void* self, uint64_t cycles) { return SELF->sleep(cycles); }
EXPORT void sim_run(void* self, uint64_t cycles) {
    while (cycles--) SELF->tick();
}
EXPORT void sim_film(void* self, const VideoBeat* beats, uint64_t count) {
    SELF->video.insert(SELF->video.end(), beats, beats + count);
}
EXPORT uint64_t sim_tapped_size(void* self) { return SELF->taps.size(); }
EXPORT void sim_take_tapped(void* self, uint8_t* into) {
    std::copy(SELF->taps.begin(), SELF->taps.end(), into);
    SELF->taps.clear();
}
EXPORT void sim_map(void* self, uint64_t address, uint8_t* bytes, uint64_t size) {
    SELF->regions[address] = {bytes, size};
}
EXPORT void sim_unmap(void* self, uint64_t address) { SELF->regions.erase(address); }
