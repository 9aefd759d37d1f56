// The functions of libcollrun.so. Exceptions end here.
#include <collrun/communicator.h>
#include <collrun/error.hpp>

#include "communicator/communicator.hpp"
#include "spec/abi_table.hpp"

struct collrun_communicator : collrun::runner::Communicator {
  using Communicator::Communicator;
};

namespace {

using collrun::runner::Exit;
using collrun::runner::Failure;

collrun_status status_for(Exit code) {
  switch (code) {
    case Exit::usage: return COLLRUN_DECLINED;
    case Exit::cuda: return COLLRUN_ERROR_DEVICE;
    case Exit::communication: return COLLRUN_ERROR_COMMUNICATION;
    default: return COLLRUN_ERROR;
  }
}

/// `needed` are the pointers that must not be null.
template <class Action>
collrun_status at_library_edge(std::initializer_list<const void*> needed, collrun_message* message,
                               const Action& action) {
  collrun_message unread;
  return collrun::guarded(message != nullptr ? message : &unread, [&] {
    if (std::ranges::count(needed, nullptr) > 0) throw collrun::Error(COLLRUN_DECLINED, "an argument is null.");
    try {
      action();
    } catch (const Failure& failure) {
      throw collrun::Error(status_for(failure.code()), failure.what());
    }
  });
}

const collrun_request& checked_request(const collrun_request* request) {
  constexpr std::size_t first_size = 136;
  static_assert(sizeof(collrun_request) == first_size, "A caller may lack the later fields, so copy the struct");
  if (request->struct_size < first_size)
    collrun::runner::fail(Exit::usage, "the request's struct_size is {}. Set it with sizeof.", request->struct_size);
  return *request;
}

}  // namespace

collrun_status collrun_communicator_create(const collrun_communicator_settings* settings,
                                           collrun_communicator** communicator, collrun_message* message) {
  return at_library_edge({settings, communicator}, message, [&] {
    *communicator = nullptr;
    *communicator = new collrun_communicator(settings);
  });
}

collrun_status collrun_communicator_launch(collrun_communicator* communicator, const collrun_request* request,
                                           collrun_message* message) {
  return at_library_edge({communicator, request}, message, [&] { communicator->launch(checked_request(request)); });
}

collrun_status collrun_communicator_describe(collrun_communicator* communicator, const collrun_request* request,
                                             collrun_message* message) {
  return at_library_edge({communicator, request, message}, message,
                         [&] { collrun::write_message(*message, communicator->describe(checked_request(request))); });
}

collrun_status collrun_communicator_synchronize(collrun_communicator* communicator, collrun_message* message) {
  return at_library_edge({communicator}, message, [&] { communicator->synchronize(); });
}

collrun_status collrun_communicator_allocate(collrun_communicator* communicator, uint64_t bytes, void* stream,
                                             void** memory, collrun_message* message) {
  return at_library_edge({communicator, memory}, message, [&] { *memory = communicator->allocate(bytes, stream); });
}

collrun_status collrun_communicator_free(collrun_communicator* communicator, void* memory, void* stream,
                                         collrun_message* message) {
  return at_library_edge({communicator}, message, [&] { communicator->free(memory, stream); });
}

collrun_status collrun_communicator_all_gather(collrun_communicator* communicator, const void* mine, void* all,
                                               uint64_t bytes, collrun_message* message) {
  return at_library_edge({communicator}, message, [&] { communicator->all_gather(mine, all, bytes); });
}

collrun_status collrun_communicator_close(collrun_communicator* communicator, collrun_message* message) {
  return at_library_edge({communicator}, message, [&] { communicator->close(); });
}

void collrun_communicator_destroy(collrun_communicator* communicator) {
  if (communicator != nullptr && communicator->is_in_its_process()) delete communicator;
}
