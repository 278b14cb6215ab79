// The library hands the program's stream buffer the very pointer that it is given.
#include <ostream>
#include "calls.h"

TARGET(beside_text)

struct Message { char text[8]; fn run; };
struct Buffer : std::streambuf {
  std::streamsize xsputn(const char *text, std::streamsize size) override {
    CALL(reinterpret_cast<const Message *>(text)->run);
    return size;
  }
};

int main() {
  Buffer buffer;
  Message message{"hi", beside_text};
  std::ostream(&buffer) << message.text;
}
