#include "base/text_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/failure.hpp"
#include "base/text.hpp"

namespace collrun::runner {

void refuse_file(const std::string& path, std::string_view cause) {
  fail(Exit::error, "cannot read {}: {}.", printable(path), cause);
}

std::string read_bytes(const std::string& path, std::uint64_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file.is_open() || fstat(file.number(), &status) != 0) refuse_file(path, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) refuse_file(path, "it is a folder. Name a file");
  std::string bytes;
  std::vector<char> piece(std::size_t{1} << 16U);
  // A pipe has no size to check beforehand.
  while (std::max<std::uint64_t>(static_cast<std::uint64_t>(status.st_size), bytes.size()) <= max_bytes) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.number(), piece.data(), piece.size()));
    if (count < 0) refuse_file(path, std::strerror(errno));
    if (count == 0) return bytes;
    bytes.append(piece.data(), static_cast<std::size_t>(count));
  }
  refuse_file(path, "it is larger than the limit of " + exact_size(max_bytes));
}

std::string read_text(const std::string& path) try {
  std::string text = read_bytes(path, max_text_file_bytes);
  // UTF-16 starts with a byte-order mark, or with an ASCII character, one of whose bytes is zero.
  const bool is_big_endian = text.starts_with("\xFE\xFF") || (text.size() > 1 && text[0] == 0 && text[1] != 0);
  if (is_big_endian || text.starts_with("\xFF\xFE") || (text.size() > 1 && text[0] != 0 && text[1] == 0)) {
    if (text.size() % 2 != 0) refuse_file(path, "it is cut short. Copy or write it again");
    std::u16string units(text.size() / 2, 0);
    std::memcpy(units.data(), text.data(), text.size());
    if (is_big_endian) swab(text.data(), units.data(), std::ssize(text));
    text = boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  }
  return valid_utf8(std::string_view(text).substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
} catch (const boost::locale::conv::conversion_error&) {
  refuse_file(path, "it is not valid UTF-16. Save it as UTF-8");
}

}  // namespace collrun::runner
