package salbridge.core;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.zeromq.ZMQ;

/** A DEALER socket, through the calls that JeroMQ has had since 0.3.6. Only wake() may come from other threads. */
@SuppressWarnings("deprecation")
final class Dealer {
    private final ZMQ.Context context = ZMQ.context(1);
    private final AtomicBoolean ringing = new AtomicBoolean();
    private final Pipe bell;
    private ZMQ.Socket socket;
    private ZMQ.Poller poller;

    Dealer() {
        try {
            bell = Pipe.open();
            bell.source().configureBlocking(false);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** A new socket, so that nothing stale stays queued. Throws a RuntimeException if the host is unknown. */
    void reconnect(String address) {
        if (socket != null) {
            poller.unregister(socket);
            socket.close();
        } else {
            poller = context.poller(2);
            poller.register(bell.source(), ZMQ.Poller.POLLIN);
        }
        socket = context.socket(ZMQ.DEALER);
        socket.setLinger(0);
        socket.setSndHWM(0);
        socket.setRcvHWM(0);
        socket.setSendBufferSize(4 << 20); // Java copies all the rest of a part at each partial write
        poller.register(socket, ZMQ.Poller.POLLIN);
        socket.connect(address);
    }

    void send(Fields header, byte[]... parts) {
        socket.send(Wire.pack(header), ZMQ.DONTWAIT | (parts.length > 0 ? ZMQ.SNDMORE : 0));
        for (int i = 0; i < parts.length; i++) {
            socket.send(parts[i], ZMQ.DONTWAIT | (i + 1 < parts.length ? ZMQ.SNDMORE : 0));
        }
    }

    /** The parts of the next message, or null if none has come. */
    List<byte[]> receive() {
        byte[] header = socket.recv(ZMQ.DONTWAIT);
        if (header == null) return null;
        List<byte[]> parts = new ArrayList<>();
        parts.add(header);
        while (socket.hasReceiveMore()) parts.add(socket.recv(0));
        return parts;
    }

    /** Until a message comes, or wake() is called. */
    void await(int milliseconds) throws IOException {
        poller.poll(milliseconds);
        if (bell.source().read(ByteBuffer.allocate(8)) > 0) ringing.set(false);
    }

    void wake() {
        try {
            if (!ringing.getAndSet(true)) bell.sink().write(ByteBuffer.allocate(1));
        } catch (IOException closed) {
            // The next wait ends by its timeout.
        }
    }

    void close(int lingerMs) throws IOException {
        socket.setLinger(lingerMs);
        socket.close();
        context.term();
        bell.sink().close();
        bell.source().close();
    }
}
