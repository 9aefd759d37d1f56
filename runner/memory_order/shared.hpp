// A constant value with several owners, all on one thread. The atomic counts of std::shared_ptr would take a third of
// an analysis's time.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include <cstdint>
#include <memory_resource>

namespace collrun::runner::memory_order {

template <class Value>
struct Counted : Value {
  std::pmr::memory_resource& memory;
  mutable std::uint32_t owners = 0;

  friend void intrusive_ptr_add_ref(const Counted* value) { ++value->owners; }
  friend void intrusive_ptr_release(const Counted* value) {
    if (--value->owners == 0) destroy(value);
  }

 private:
  [[gnu::noinline]] static void destroy(const Counted* value) {
    std::pmr::polymorphic_allocator<>(&value->memory).delete_object(const_cast<Counted*>(value));
  }
};

template <class Value>
using Shared = boost::intrusive_ptr<const Counted<Value>>;

template <class Value>
Shared<Value> share(Value value, std::pmr::memory_resource& memory) {
  return new (memory.allocate(sizeof(Counted<Value>), alignof(Counted<Value>)))
      Counted<Value>{std::move(value), memory};
}

}  // namespace collrun::runner::memory_order
