// A float-sum allreduce through MPI, with trouble on the last rank or on one host, and a tally of how it was called.
#include <collrun/extensions/mpi.h>
#include <collrun/plugin.hpp>

#include <mpi.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <set>
#include <string>
#include <thread>

namespace {

bool is_on_host(std::string_view wanted) {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return wanted == name.data();
}

std::string trouble_of(const collrun_team& team, const collrun::Options& options) {
  const std::string host(options.text("host"));
  const bool is_affected = host == "none" ? team.rank == team.size - 1 : is_on_host(host);
  return is_affected ? std::string(options.text("trouble")) : "none";
}

class Troubled {
 public:
  static collrun::Support supports(const collrun::Query& query) {
    const bool takes = query.shape.type == COLLRUN_TYPE_FLOAT && query.shape.op == COLLRUN_OP_SUM &&
                       trouble_of(query.team, query.options) != "declines";
    return takes ? collrun::Support::yes() : collrun::Support::no("sums floats only");
  }

  explicit Troubled(const collrun::Setup& setup)
      : host_(setup.host),
        communicator_(*static_cast<const MPI_Comm*>(host_.extension<collrun_mpi>(COLLRUN_EXTENSION_MPI).communicator)),
        trouble_(trouble_of(setup.team, setup.options)) {}

  void launch(const collrun_call& call) {
    // Small calls go well, so that there is a result to keep.
    const std::string_view trouble = call.shape->count > 100 ? std::string_view(trouble_) : "none";
    if (trouble == "killed") raise(SIGKILL);
    if (trouble == "stopped") raise(SIGSTOP);
    if (trouble == "fails") throw collrun::Error(COLLRUN_ERROR_COMMUNICATION, "the link is down");
    ++launches_;
    offsets_.insert(call.shape->send_offset);
    if (MPI_Allreduce(call.shape->in_place != 0 ? MPI_IN_PLACE : call.send->local, call.receive->local,
                      static_cast<int>(call.shape->count), MPI_FLOAT, MPI_SUM, communicator_) != MPI_SUCCESS) {
      throw collrun::Error(COLLRUN_ERROR_COMMUNICATION, "MPI_Allreduce failed");
    }
    if (trouble == "wrong") static_cast<float*>(call.receive->local)[7] = 0.5F;
    if (trouble == "slow") std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }

  void group_begin() {}
  void group_end() { ++groups_; }

  void destroy() {
    if (trouble_ != "tallies") return;
    host_.warn(std::to_string(launches_) + " launches, " + std::to_string(groups_) + " groups, " +
               std::to_string(offsets_.size()) + " offsets from " + std::to_string(*offsets_.begin()) + ".");
  }

 private:
  collrun::Host host_;
  MPI_Comm communicator_;
  std::string trouble_;
  std::uint64_t launches_ = 0;
  std::uint64_t groups_ = 0;
  std::set<std::uint64_t> offsets_;
};

}  // namespace

COLLRUN_PLUGIN(plugin, "troubled", "1.0") {
  plugin.add<Troubled>({.name = "sum",
                        .collective = COLLRUN_ALLREDUCE,
                        .device = COLLRUN_DEVICE_CPU,
                        .needed_extensions = COLLRUN_EXTENSION_MPI,
                        .promises = COLLRUN_PROMISES_IN_PLACE,
                        .options = {collrun::choice_option("trouble", "What goes wrong", "none",
                                                           "none,declines,killed,stopped,fails,wrong,slow,tallies"),
                                    collrun::choice_option("host", "Where", "none", "none,host1,host2,host3")}});
}
