using System;
using System.Linq;
using System.Numerics;
using System.Text;

namespace Salbridge.Core
{
    /// <summary>A rectangle in the world, which is seen from its −Z side.</summary>
    public readonly struct Panel
    {
        public readonly Placement Middle;
        public readonly float Width, Height;

        public Panel(Placement middle, float width, float height) => (Middle, Width, Height) = (middle, width, height);
    }

    /// <summary>Lines of text on a panel that is about large enough for them.</summary>
    public sealed class Notice
    {
        const int Columns = 48;
        const float LineSpacing = 1.2f, ColumnWidth = 0.56f, TallestLines = 22;

        public readonly string Text;
        public readonly float LetterM, Width, Height;

        public Notice(string text, float letterM)
        {
            Text = Wrap(text.Trim().Replace("\r", ""));
            string[] lines = Text.Split('\n');
            LetterM = letterM * Math.Min(1, TallestLines / lines.Length);
            Width = LetterM * (ColumnWidth * lines.Max(line => line.Sum(ColumnsOf)) + 1);
            Height = LetterM * (LineSpacing * lines.Length + 1);
        }

        static int ColumnsOf(char letter) => letter >= 0x2e80 && !char.IsSurrogate(letter) ? 2 : 1;

        static string Wrap(string text)
        {
            var wrapped = new StringBuilder();
            int columns = 0, space = -1, columnsAtSpace = 0;
            foreach (char letter in text)
            {
                if (letter == '\n') (columns, space) = (-1, -1);
                else if (letter == ' ') (space, columnsAtSpace) = (wrapped.Length, columns + 1);
                else if (columns >= Columns && !char.IsLowSurrogate(letter))
                {
                    if (space < 0) wrapped.Append('\n');
                    else wrapped[space] = '\n';
                    (columns, space) = (space < 0 ? 0 : columns - columnsAtSpace, -1);
                }
                wrapped.Append(letter);
                columns += ColumnsOf(letter);
            }
            return wrapped.ToString();
        }
    }

    /// <summary>
    /// Says what hangs where in the participant's view. No frame holds any of it. What is null is not shown.
    /// </summary>
    public sealed class Signs
    {
        public const int TargetPixels = 128;
        const float TextM = 2.5f, OverlayM = 15, TargetWidth = 0.028f;
        (string text, Phase phase) shown;
        Placement hungFor;
        int? shownSeconds;

        public Notice Text { get; private set; }
        public Notice Countdown { get; private set; }
        public Attention Attention { get; private set; }
        public Panel? TextPanel { get; private set; }
        public Panel? CountdownPanel { get; private set; }
        public Panel? Target { get; private set; }
        public Panel? Beacon { get; private set; }
        public Panel? Overlay { get; private set; }

        /// <param name="attention">A new prediction for the participant's camera, or null.</param>
        /// <param name="overlayWhenIdle">Also show attention outside a study's tasks.</param>
        public void Update(Stage stage, in Placement head, Attention attention, bool overlayWhenIdle)
        {
            HangText(stage, head);
            HangCountdown(stage, head);
            Target = Beacon = null;
            if (stage.Target is Vector3 target)
            {
                Vector3 place = stage.TargetOnHead ? head.ToWorld(target) : target;
                float width = TargetWidth * Vector3.Distance(place, head.Position);
                Target = new Panel(new Placement(place, head.Rotation), width, width);
            }
            if (stage.Task != null && !stage.Recording && stage.Site?.Goal is Vector3 goal)
                Beacon = new Panel(Placement.Facing(goal, goal - head.Position).Moved(0, 3, 0), 0.6f, 6);
            bool wanted = stage.Task == null ? overlayWhenIdle : stage.Walking && stage.Task.Overlay;
            if (!wanted) (Attention, Overlay) = (null, null);
            else if (attention != null) (Attention, Overlay) = (attention, Covering(attention.View));
        }

        /// <summary>It stays over the part of the world that its frame showed.</summary>
        static Panel Covering(in View view)
        {
            float left = MathF.Tan(view.Fov.Left) * OverlayM, right = MathF.Tan(view.Fov.Right) * OverlayM;
            float up = MathF.Tan(view.Fov.Up) * OverlayM, down = MathF.Tan(view.Fov.Down) * OverlayM;
            return new Panel(
                view.Placement.Moved((left + right) / 2, (up + down) / 2, OverlayM), right - left, up - down);
        }

        /// <summary>
        /// It stands still in the world, which is easier to read and to bear, and below what must be seen.
        /// </summary>
        void HangText(Stage stage, in Placement head)
        {
            Placement level = Placement.Facing(head.Position, head.Forward);
            bool turned = stage.Site == null && Vector3.Dot(level.Forward, hungFor.Forward) < 0.6f;
            bool lost = stage.Target == null && (turned || Vector3.Distance(head.Position, hungFor.Position) > 0.5f);
            if (!lost && shown == (stage.Text, stage.Phase)) return;
            if (shown.text != stage.Text)
                Text = string.IsNullOrWhiteSpace(stage.Text) ? null : new Notice(stage.Text, 0.08f);
            (shown, hungFor, TextPanel) = ((stage.Text, stage.Phase), level, null);
            if (Text == null) return;
            float drop = stage.Phase is Phase.Cue or Phase.Running ? Text.Height / 2 + 0.3f : 0.1f;
            TextPanel =
                new Panel((stage.Target == null ? level : head).Moved(0, -drop, TextM), Text.Width, Text.Height);
        }

        /// <summary>Above the goal, so that a look at it is a look at something that the frames show.</summary>
        void HangCountdown(Stage stage, in Placement head)
        {
            int? seconds = stage.CountdownS is float left ? (int)Math.Max(0, Math.Ceiling(left)) : (int?)null;
            if (seconds != shownSeconds)
                Countdown = seconds == null ? null : new Notice($"{seconds / 60}:{seconds % 60:00}", 0.6f);
            (shownSeconds, CountdownPanel) = (seconds, null);
            if (Countdown == null) return;
            Vector3 place = stage.Site?.Goal + 3 * Vector3.UnitY ?? head.ToWorld(new Vector3(0, 4, 15));
            CountdownPanel =
                new Panel(Placement.Facing(place, place - head.Position), Countdown.Width, Countdown.Height);
        }

        /// <summary>
        /// RGBA of a bull's eye with a cross, which holds the eyes stillest (Thaler and others, 2013).
        /// </summary>
        public static byte[] TargetPicture()
        {
            var pixels = new byte[4 * TargetPixels * TargetPixels];
            for (int i = 0; i < pixels.Length / 4; i++)
            {
                Vector2 at = Vector2.Abs(
                    new Vector2(i % TargetPixels + 0.5f, i / TargetPixels + 0.5f) * 2 / TargetPixels - Vector2.One);
                bool black = at.Length() < 0.14f || at.Length() < 0.8f && Math.Min(at.X, at.Y) > 0.14f;
                pixels.AsSpan(4 * i, 3).Fill(black ? (byte)0 : (byte)255);
                pixels[4 * i + 3] = at.Length() < 1 ? (byte)255 : (byte)0;
            }
            return pixels;
        }
    }
}
