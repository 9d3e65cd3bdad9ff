package salbridge.core;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;

/** Lines of `key = value`. Java's own reader would lose their order and line numbers, and take `\` for an escape. */
final class SettingsFile {
    private SettingsFile() {}

    /** An IllegalArgumentException from the taker gets the file's name and the line's number. */
    static void read(Path file, BiConsumer<String, String> taker) {
        List<String> lines, keys = new ArrayList<>();
        try {
            lines = Files.readAllLines(file);
        } catch (NoSuchFileException error) {
            throw new IllegalArgumentException(file.toAbsolutePath() + " does not exist. Copy the sample there.");
        } catch (CharacterCodingException error) {
            throw new IllegalArgumentException(file + " is not UTF-8. Save it again with that encoding.");
        } catch (IOException error) {
            throw new IllegalArgumentException(file + " cannot be read: " + error);
        }
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).replace("\ufeff", "").replace('\u00a0', ' ').replaceFirst("(^|\\s)#.*", "");
            if (line.trim().isEmpty()) continue;
            try {
                String[] halves = line.split("=", 2);
                if (halves.length < 2) throw new IllegalArgumentException("write it as `key = value`");
                String key = halves[0].trim(), folded = key.toLowerCase(Locale.ROOT);
                if (keys.contains(folded)) throw new IllegalArgumentException("`" + key + "` is set twice");
                keys.add(folded);
                String value = halves[1].trim().replaceFirst("^\"([^\"]*)\"$", "$1");
                if (!value.isEmpty()) taker.accept(key, value);
            } catch (IllegalArgumentException error) {
                throw new IllegalArgumentException(file + ", line " + (i + 1) + ": " + error.getMessage() + ".");
            }
        }
    }

    /** They are separated by spaces, and may have decimal commas. */
    static double[] numbers(String text, int count, String wanted) {
        String[] words = text.trim().split("[,;]?\\s+");
        double[] numbers = new double[words.length];
        for (int i = 0; i < words.length; i++) {
            if (words.length != count || !words[i].matches("[+-]?(\\d+[.,]?\\d*|[.,]\\d+)([eE][+-]?\\d{1,2})?")) {
                throw new IllegalArgumentException("'" + text.trim() + "' should be " + wanted);
            }
            numbers[i] = Double.parseDouble(words[i].replace(',', '.'));
        }
        return numbers;
    }

    static double number(String text, double least, double most) {
        String wanted = "a number from " + (long) least + " to " + (long) most;
        double number = numbers(text, 1, wanted)[0];
        if (number < least || number > most) throw new IllegalArgumentException("'" + text + "' should be " + wanted);
        return number;
    }

    static boolean flag(String text) {
        if (text.matches("(?i)true|yes|on")) return true;
        if (text.matches("(?i)false|no|off")) return false;
        throw new IllegalArgumentException("'" + text + "' should be true or false");
    }

    static Boolean factor(String text) {
        return text.equalsIgnoreCase("unknown") ? null : flag(text);
    }
}
