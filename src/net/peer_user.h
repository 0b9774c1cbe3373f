#pragma once

#include <cstdint>
#include <optional>

// Whose socket is at the other end of a TCP connection, as this machine's kernel knows it.
namespace runlens {

// Nothing if the peer is on another machine or in another network namespace, or has closed its socket.
std::optional<std::uint32_t> PeerUser(int socket);

// What PeerUser does where the kernel has no sock_diag. It reads a line for every socket of the machine.
std::optional<std::uint32_t> PeerUserFromProc(int socket);

}  // namespace runlens
