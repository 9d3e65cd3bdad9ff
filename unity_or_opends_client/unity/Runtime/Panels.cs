using System;
using System.Linq;
using Salbridge.Core;
using UnityEngine;

namespace Salbridge
{
    /// <summary>Shows what <see cref="Signs"/> says.</summary>
    internal sealed class Panels : IDisposable
    {
        const int Top = 32000;
        readonly Quad overlay = new Quad(Top, 0, 0, 0, 0), beacon = new Quad(Top + 1, 60, 255, 120, 150);
        readonly Board countdown = new Board(Top + 2), text = new Board(Top + 4);
        readonly Quad target = new Quad(Top + 6, Signs.TargetPicture());
        Attention painted;

        public Renderer[] Renderers => new[] { overlay, beacon, target }.Select(quad => (Renderer)quad.Renderer)
            .Concat(countdown.Renderers).Concat(text.Renderers).ToArray();

        public void Show(Signs signs)
        {
            if (signs.Attention != painted && (painted = signs.Attention) != null)
                overlay.Paint(painted.Width, painted.Height, painted.Heat);
            overlay.Hang(signs.Overlay);
            beacon.Hang(signs.Beacon);
            target.Hang(signs.Target);
            countdown.Hang(signs.Countdown, signs.CountdownPanel);
            text.Hang(signs.Text, signs.TextPanel);
        }

        public void Dispose()
        {
            foreach (IDisposable part in new IDisposable[] { overlay, beacon, target, countdown, text }) part.Dispose();
        }
    }
}
