package dev.perfquet.recorder.probe;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.perfquet.recorder.launch.Starter;
import dev.perfquet.recorder.linux.Errno;
import dev.perfquet.recorder.linux.Proc;
import dev.perfquet.recorder.linux.Struct;
import dev.perfquet.recorder.linux.Syscall;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.Map;
import java.util.function.Consumer;

/// Where measured processes hand over their rings. Only one that has the token from its environment
/// is heard.
public final class ProbeSocket implements AutoCloseable {
  private static final int AF_UNIX = 1;
  private static final int SOCK_SEQPACKET = 5;
  private static final int SOCK_NONBLOCK = 0x800;
  private static final int SOL_SOCKET = 1;
  private static final int SO_PEERCRED = 17;
  private static final int SCM_RIGHTS = 1;
  private static final int MSG_CMSG_CLOEXEC = 0x40000000;
  private static final int BACKLOG = 4096;

  // One block holds a msghdr, its iovec, room for one descriptor's control message, and the hello.
  private static final int IOVEC_AT = 56;
  private static final int CONTROL_AT = 72;
  private static final int CONTROL_BYTES = 20;
  private static final int HELLO_AT = 96;

  /// A connection is made just before its message is sent. One that stays silent is dropped.
  private static final long PATIENCE_NS = 5_000_000_000L;

  private static final int MOST_SILENT = 256;

  /// A ring as it was offered.
  ///
  /// @param pid as the kernel vouches for it
  /// @param ownPid as the process knows itself, which differs in a pid namespace
  record Offer(int fd, int pid, int ownPid, long image) {}

  private record Connection(int fd, long sinceNs) {}

  private final byte[] name;
  private final byte[] token = new byte[Protocol.TOKEN_BYTES];
  private final int fd;
  private final Deque<Connection> connections = new ArrayDeque<>();

  public ProbeSocket() {
    java.security.SecureRandom random = new java.security.SecureRandom();
    random.nextBytes(token);
    name =
        ("perfquet-" + HexFormat.of().toHexDigits(random.nextLong()))
            .substring(0, Protocol.SOCKET_NAME_BYTES)
            .getBytes(US_ASCII);
    fd =
        (int)
            Syscall.require(
                Syscall.SOCKET.call(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | Syscall.O_CLOEXEC, 0),
                "cannot make the probe's socket");
    try (Struct address = new Struct(3 + name.length)) {
      address.bytes.putShort((short) AF_UNIX).put((byte) 0).put(name);
      Syscall.require(
          Syscall.BIND.call(fd, address.address, address.bytes.capacity()),
          "cannot name the probe's socket");
    }
    Syscall.require(Syscall.LISTEN.call(fd, BACKLOG, 0), "cannot listen for probes");
  }

  /// Returns the variables to add to the command's environment.
  public Map<String, String> environment(
      ProbePlan plan, Starter starter, Consumer<String> occupied) {
    return plan.environment(starter, name, token, occupied);
  }

  /// Returns whether a process has this run's token in its environment, and so descends from its
  /// command.
  public boolean gaveTokenTo(int pid) {
    return String.valueOf(Proc.text(Path.of("/proc/" + pid + "/environ")))
        .contains(HexFormat.of().formatHex(token));
  }

  int fd() {
    return fd;
  }

  /// Returns whether a connection has yet to send its message.
  boolean expecting() {
    return !connections.isEmpty();
  }

  /// Passes on every ring that has arrived. The consumer owns each descriptor.
  void accept(Consumer<Offer> offers) {
    connections.removeIf(connection -> settle(connection, offers));
    for (int taken = 0; taken < BACKLOG; taken++) {
      long accepted = Syscall.ACCEPT4.call(fd, 0, 0, SOCK_NONBLOCK | Syscall.O_CLOEXEC, 0, 0);
      if (accepted == -Errno.EAGAIN) {
        return;
      }
      Connection connection =
          new Connection(
              (int) Syscall.require(accepted, "cannot take a thread's ring"), System.nanoTime());
      if (!settle(connection, offers)) {
        connections.add(connection);
      }
      if (connections.size() > MOST_SILENT) {
        Syscall.close(connections.removeFirst().fd);
      }
    }
  }

  /// Returns whether the connection is done with.
  private boolean settle(Connection connection, Consumer<Offer> offers) {
    try (Struct block = new Struct(HELLO_AT + Protocol.HELLO_BYTES)) {
      ByteBuffer bytes = block.bytes;
      bytes
          .putLong(16, block.address + IOVEC_AT)
          .putLong(24, 1)
          .putLong(32, block.address + CONTROL_AT)
          .putLong(40, CONTROL_BYTES);
      bytes.putLong(IOVEC_AT, block.address + HELLO_AT).putLong(IOVEC_AT + 8, Protocol.HELLO_BYTES);
      long length = Syscall.RECVMSG.call(connection.fd, block.address, MSG_CMSG_CLOEXEC);
      if (length == -Errno.EAGAIN && System.nanoTime() - connection.sinceNs < PATIENCE_NS) {
        return false;
      }
      if (bytes.getLong(CONTROL_AT) == CONTROL_BYTES
          && bytes.getInt(CONTROL_AT + 8) == SOL_SOCKET
          && bytes.getInt(CONTROL_AT + 12) == SCM_RIGHTS) {
        int ring = bytes.getInt(CONTROL_AT + 16);
        byte[] given = new byte[token.length];
        bytes.get(HELLO_AT + Protocol.HELLO_TOKEN_AT, given);
        if (length == Protocol.HELLO_BYTES
            && bytes.getInt(HELLO_AT) == Protocol.VERSION
            && java.security.MessageDigest.isEqual(given, token)) {
          offers.accept(
              new Offer(
                  ring,
                  peerPid(connection.fd),
                  bytes.getInt(HELLO_AT + Protocol.HELLO_PID_AT),
                  bytes.getLong(HELLO_AT + Protocol.HELLO_IMAGE_AT)));
        } else {
          Syscall.close(ring);
        }
      }
    }
    Syscall.close(connection.fd);
    return true;
  }

  private static int peerPid(int connection) {
    try (Struct credentials = new Struct(16)) {
      credentials.bytes.putInt(12, 12);
      Syscall.GETSOCKOPT.call(
          connection, SOL_SOCKET, SO_PEERCRED, credentials.address, credentials.address + 12, 0);
      return credentials.bytes.getInt(0);
    }
  }

  @Override
  public void close() {
    connections.forEach(connection -> Syscall.close(connection.fd));
    Syscall.close(fd);
  }
}
