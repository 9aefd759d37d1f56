#include "link_model/fabric.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace collrun::link_model {
namespace {

constexpr int all_rights = PROT_READ | PROT_WRITE;

void require_system(bool succeeded, const char* action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

}  // namespace

Fabric::Fabric(int ranks, std::uint64_t bytes_per_rank, bool guarded)
    : page_bytes_(sysconf(_SC_PAGESIZE)),
      stride_((bytes_per_rank / page_bytes_ + 1) * page_bytes_),
      views_(ranks),
      links_(ranks) {
  const std::uint64_t total = ranks * stride_;
  void* first = nullptr;
  for (int rank = 0; rank < ranks; ++rank) {
    // With an old size of 0, mremap maps the same pages again.
    void* const base = rank == 0 ? mmap(nullptr, total, all_rights, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                 : mremap(first, 0, total, MREMAP_MAYMOVE);
    require_system(base != MAP_FAILED, "mapping the ranks' memory");
    if (rank == 0) first = base;
    views_[rank].base = {static_cast<std::byte*>(base), [total](std::byte* mapped) { munmap(mapped, total); }};
  }
  for (int rank = 0; guarded && rank < ranks; ++rank) {
    require_system(mprotect(memory(rank, 0), total, PROT_NONE) == 0, "guarding the ranks' memory");
    views_[rank].page_rights.resize(total / page_bytes_, PROT_NONE);
    allow(views_[rank], rank * stride_, stride_, all_rights);
  }
}

// The switch reads every rank's copy for a multicast load, and writes every copy for a multicast store. That includes
// the caller's own, which therefore crosses its link too.
void Fabric::note(int rank, kernels::Access access, const void* address, std::uint64_t bytes) {
  using kernels::Access;
  const std::uint64_t offset = static_cast<const std::byte*>(address) - memory(rank, 0);
  const bool stores = access == Access::store || access == Access::multicast_store;
  const bool is_multicast = access == Access::multicast_load || access == Access::multicast_store;
  const std::uint64_t first = is_multicast ? 0 : offset / stride_;
  const std::uint64_t end = is_multicast ? links_.size() : first + 1;
  if (bytes == 0 || (!is_multicast && first == static_cast<std::uint64_t>(rank))) return;

  (stores ? links_[rank].out : links_[rank].in) += bytes;
  for (std::uint64_t owner = first; owner < end; ++owner) {
    (stores ? links_.at(owner).in : links_.at(owner).out) += bytes;
    allow(views_[rank], owner * stride_ + offset % stride_, bytes, stores ? all_rights : PROT_READ);
  }
}

std::vector<LinkBytes> Fabric::links() const {
  std::vector<LinkBytes> counts;
  counts.reserve(links_.size());
  for (const Link& link : links_) counts.push_back({link.out, link.in});
  return counts;
}

void Fabric::allow(View& view, std::uint64_t offset, std::uint64_t bytes, int rights) const {
  if (view.page_rights.empty()) return;
  for (std::uint64_t page = offset / page_bytes_; page * page_bytes_ < offset + bytes; ++page) {
    if ((view.page_rights.at(page) & rights) == rights) continue;
    view.page_rights[page] = rights;
    require_system(mprotect(view.base.get() + page * page_bytes_, page_bytes_, rights) == 0, "opening a peer's page");
  }
}

}  // namespace collrun::link_model
