package salbridge.core;

import java.awt.Color;
import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.font.FontRenderContext;
import java.awt.font.LineBreakMeasurer;
import java.awt.font.TextAttribute;
import java.awt.font.TextLayout;
import java.awt.image.BufferedImage;
import java.text.AttributedString;
import java.util.ArrayList;
import java.util.List;

/** RGBA pixels, bottom row first. */
public final class Picture {
    static final int LETTER_PIXELS = 40;
    private static final int TEXT_PIXELS = 1100, MARGIN = 30, LINE_PIXELS = 50;
    public final int width, height;
    public final byte[] pixels;

    Picture(int width, int height, byte[] pixels) {
        this.width = width;
        this.height = height;
        this.pixels = pixels;
    }

    private static Picture of(BufferedImage image) {
        int width = image.getWidth(), height = image.getHeight();
        int[] argb = image.getRGB(0, 0, width, height, null, 0, width);
        byte[] pixels = new byte[4 * argb.length];
        for (int i = 0; i < argb.length; i++) {
            int at = 4 * ((height - 1 - i / width) * width + i % width);
            for (int part = 0; part < 4; part++) pixels[at + part] = (byte) Integer.rotateLeft(argb[i], 16 + 8 * part);
        }
        return new Picture(width, height, pixels);
    }

    private static Graphics2D pen(BufferedImage image) {
        Graphics2D pen = image.createGraphics();
        pen.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        return pen;
    }

    /** White on a dark board. Java shapes the text, and finds a font for each script. */
    static Picture text(String text) {
        List<TextLayout> lines = new ArrayList<>();
        for (String paragraph : text.trim().split("\\R")) {
            AttributedString styled = new AttributedString(paragraph + " ");
            styled.addAttribute(TextAttribute.FONT, new Font(Font.SANS_SERIF, Font.PLAIN, LETTER_PIXELS));
            LineBreakMeasurer breaker =
                new LineBreakMeasurer(styled.getIterator(), new FontRenderContext(null, true, true));
            for (TextLayout line; (line = breaker.nextLayout(TEXT_PIXELS)) != null;) lines.add(line);
        }
        int width = (int) lines.stream().mapToDouble(TextLayout::getAdvance).max().orElse(0) + 2 * MARGIN;
        int height = LINE_PIXELS * lines.size() + 2 * MARGIN;
        BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_ARGB);
        Graphics2D pen = pen(image);
        pen.setBackground(new Color(20, 24, 30, 225));
        pen.clearRect(0, 0, width, height);
        for (int i = 0; i < lines.size(); i++) {
            lines.get(i).draw(pen, (width - lines.get(i).getAdvance()) / 2, MARGIN + LINE_PIXELS * i + LETTER_PIXELS);
        }
        return of(image);
    }

    /** A bull's eye with a cross, which holds the eyes stillest (Thaler and others, 2013). */
    static Picture target() {
        BufferedImage image = new BufferedImage(128, 128, BufferedImage.TYPE_INT_ARGB);
        Graphics2D pen = pen(image);
        pen.fillOval(0, 0, 128, 128);
        pen.setColor(Color.BLACK);
        pen.fillOval(13, 13, 102, 102);
        pen.setColor(Color.WHITE);
        pen.fillRect(55, 10, 18, 108);
        pen.fillRect(10, 55, 108, 18);
        pen.setColor(Color.BLACK);
        pen.fillOval(55, 55, 18, 18);
        return of(image);
    }
}
