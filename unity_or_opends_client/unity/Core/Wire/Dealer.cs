using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.IO;
using System.Net.Sockets;
using System.Text;
using System.Threading;

namespace Salbridge.Core
{
    /// <summary>
    /// One connection of a ZeroMQ DEALER (ZMTP 3.0). One thread may send while another receives, and disposing of it
    /// wakes both. NetMQ would need DLLs, and can freeze the editor when play mode ends.
    /// </summary>
    internal sealed class Dealer : IDisposable
    {
        const int More = 1, Long = 2, Command = 4, LargestPart = 64 << 20, PatienceMs = 5000;
        readonly Socket socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        readonly byte[] prefix = new byte[9];
        Stream input, output;

        public void Connect(string host, int port, CancellationToken cancel)
        {
            if (!socket.ConnectAsync(host, port).Wait(PatienceMs, cancel)) throw new IOException("no answer");
            socket.NoDelay = true;
            socket.ReceiveTimeout = socket.SendTimeout = PatienceMs;
            var stream = new NetworkStream(socket);
            (input, output) = (new BufferedStream(stream, 1 << 16), new BufferedStream(stream, 1 << 16));

            var greeting = new byte[64];
            (greeting[0], greeting[9], greeting[10]) = (0xff, 0x7f, 3);
            Encoding.ASCII.GetBytes("NULL").CopyTo(greeting, 12);
            output.Write(greeting, 0, greeting.Length);
            Flush();
            if (Read(64)[0] != 0xff) throw new IOException("the peer does not speak ZeroMQ");
            Write(Encoding.ASCII.GetBytes("\u0005READY\u000bSocket-Type\0\0\0\u0006DEALER"), Command);
            Flush();
            if (!Encoding.ASCII.GetString(ReadPart(out _)).Contains("ROUTER")) throw new IOException("not a bridge");
        }

        public void Send(ArraySegment<byte> part, bool more) => Write(part, more ? More : 0);

        public void Flush() => output.Flush();

        void Write(ArraySegment<byte> part, int flags)
        {
            bool isLong = part.Count > 255;
            prefix[0] = (byte)(isLong ? flags | Long : flags);
            if (isLong) BinaryPrimitives.WriteInt64BigEndian(prefix.AsSpan(1), part.Count);
            else prefix[1] = (byte)part.Count;
            output.Write(prefix, 0, isLong ? 9 : 2);
            output.Write(part.Array, part.Offset, part.Count);
        }

        public List<byte[]> Receive()
        {
            var parts = new List<byte[]>();
            while (true)
            {
                byte[] part = ReadPart(out int flags);
                if ((flags & Command) != 0) continue;  // libzmq sends PING even to a 3.0 peer
                parts.Add(part);
                if ((flags & More) == 0) return parts;
            }
        }

        byte[] ReadPart(out int flags)
        {
            flags = Read(1)[0];
            long size = (flags & Long) != 0 ? BinaryPrimitives.ReadInt64BigEndian(Read(8)) : Read(1)[0];
            if (size < 0 || size > LargestPart) throw new IOException("the peer sent too large a part");
            return Read((int)size);
        }

        byte[] Read(int count)
        {
            var bytes = new byte[count];
            for (int at = 0, read; at < count; at += read)
            {
                read = input.Read(bytes, at, count - at);
                if (read == 0) throw new EndOfStreamException();
            }
            return bytes;
        }

        public static bool IsFailure(Exception error) => error is IOException or SocketException
            or ObjectDisposedException or AggregateException or OperationCanceledException;

        public void Dispose()
        {
            try { socket.Shutdown(SocketShutdown.Both); }
            catch (Exception error) when (IsFailure(error)) { }
            socket.Close();
        }
    }
}
