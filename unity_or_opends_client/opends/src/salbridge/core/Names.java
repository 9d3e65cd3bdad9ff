package salbridge.core;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Names of scene objects, separated by commas or semicolons. `*` stands for anything, and case does not count. */
public final class Names {
    private final List<Pattern> patterns = new ArrayList<>();

    Names(String list) {
        for (String name : list.split("[,;]")) {
            String regex = Pattern.quote(name.trim().replace("\"", "")).replace("*", "\\E.*\\Q");
            if (!name.trim().isEmpty()) patterns.add(Pattern.compile("(?iu)" + regex));
        }
    }

    public boolean include(String name) {
        return name != null && patterns.stream().anyMatch(pattern -> pattern.matcher(name).matches());
    }
}
