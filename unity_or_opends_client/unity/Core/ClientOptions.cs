using System;
using System.Globalization;
using System.Text.RegularExpressions;

namespace Salbridge.Core
{
    public sealed class ClientOptions
    {
        public const string DefaultAddress = "tcp://127.0.0.1:5555";

        public string Address = DefaultAddress;
        /// <summary>Names of the participant station, and of this program.</summary>
        public string Seat = "default", Source = "C#";
        /// <summary>How late the eye tracker reports.</summary>
        public float GazeDelayMs;
        /// <summary>The gaze is generated, not a person's.</summary>
        public bool Synthetic;
        /// <summary>A mouse or gamepad moves the view, so no gaze is expected.</summary>
        public bool Desktop;
        /// <summary>The names that a study may ask for.</summary>
        public string[] Scenarios = Array.Empty<string>();
        /// <summary>Memory for messages that are not yet on the bridge's disk.</summary>
        public long BufferBytes = 512L << 20;
        /// <summary>Is told, on any thread, what the user should know.</summary>
        public Action<string> Warn = Console.Error.WriteLine;

        internal ClientOptions Checked()
        {
            RequireName("The seat", Seat);
            RequireName("The source", Source);
            if (!(GazeDelayMs >= 0 && GazeDelayMs <= 1000))
                throw new ArgumentException("The gaze delay must be 0 to 1000 ms.");
            return (ClientOptions)MemberwiseClone();
        }

        internal static void RequireName(string what, string name)
        {
            if (string.IsNullOrWhiteSpace(name) || name.Length > 200)
                throw new ArgumentException($"{what} must be text of 1 to 200 characters, not '{name}'.");
        }

        internal (string host, int port) Endpoint()
        {
            Match match = Regex.Match(Address ?? "", @"^\s*(?:tcp://)?([^\s/:]+):([0-9]{1,5})\s*$");
            int port = match.Success ? int.Parse(match.Groups[2].Value, CultureInfo.InvariantCulture) : 0;
            if (port < 1 || port > 65535)
                throw new ArgumentException($"'{Address}' is not an address. Write it like {DefaultAddress}");
            return (match.Groups[1].Value == "localhost" ? "127.0.0.1" : match.Groups[1].Value, port);
        }

        internal Fields Hello(string stream, long nextSeq) => new Fields
        {
            ["type"] = "hello", ["protocol"] = 1, ["stream"] = stream, ["next_seq"] = nextSeq,
            ["seat"] = Seat, ["source"] = Source, ["scenarios"] = Scenarios,
            ["gaze_delay_ms"] = GazeDelayMs, ["synthetic"] = Synthetic, ["desktop"] = Desktop,
        };
    }
}
