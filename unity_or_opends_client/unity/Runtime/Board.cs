using System;
using Salbridge.Core;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Salbridge
{
    /// <summary>White text on a dark quad.</summary>
    internal sealed class Board : IDisposable
    {
        const int FontSize = 64;
        readonly Quad back;
        readonly TextMesh text = new GameObject("salbridge text").AddComponent<TextMesh>();
        readonly MeshRenderer letters;

        public Renderer[] Renderers => new Renderer[] { back.Renderer, letters };

        public Board(int order)
        {
            back = new Quad(order, 20, 24, 30, 225);
            Object.DontDestroyOnLoad(text.gameObject);
            text.font = Resources.GetBuiltinResource<Font>("LegacyRuntime.ttf");
            // a letter is 1 high
            (text.fontSize, text.characterSize, text.richText) = (FontSize, 10f / FontSize, false);
            (text.anchor, text.alignment) = (TextAnchor.MiddleCenter, TextAlignment.Center);
            letters = text.GetComponent<MeshRenderer>();
            (letters.sharedMaterial, letters.sortingOrder) = (text.font.material, order + 1);
        }

        public void Hang(Notice notice, Panel? panel)
        {
            back.Hang(panel);
            letters.enabled = panel != null;
            if (panel == null) return;
            text.text = notice.Text;
            text.transform.Put(panel.Value.Middle);
            text.transform.localScale = notice.LetterM * Vector3.one;
        }

        public void Dispose()
        {
            back.Dispose();
            if (text != null) Object.Destroy(text.gameObject);
        }
    }
}
