package salbridge.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;

/** A message's map. A getter throws IllegalArgumentException if its field has another type, or is needed but absent. */
public final class Fields extends LinkedHashMap<String, Object> {
    private static final long serialVersionUID = 1;

    /** Leaves a null out. */
    public Fields with(String name, Object value) {
        if (value != null) put(name, value);
        return this;
    }

    Fields and(Fields more) {
        putAll(more);
        return this;
    }

    private static <T> T as(Object value, Class<T> type, String name) {
        if (!type.isInstance(value)) throw new IllegalArgumentException("`" + name + "` is missing or wrong");
        return type.cast(value);
    }

    public <T> T get(String name, Class<T> type) {
        return as(get(name), type, name);
    }

    public <T> T get(String name, Class<T> type, T otherwise) {
        return get(name) == null ? otherwise : get(name, type);
    }

    public String text(String name) {
        return get(name, String.class);
    }

    public long integer(String name) {
        return get(name, Long.class);
    }

    public double number(String name, double otherwise) {
        return get(name, Number.class, otherwise).doubleValue();
    }

    /** Empty if it is absent. */
    public <T> List<T> list(String name, Class<T> type) {
        List<T> items = new ArrayList<>();
        for (Object item : get(name, List.class, Collections.emptyList())) items.add(as(item, type, name));
        return items;
    }

    double[] numbers(String name, int count) {
        return row(get(name), name, count);
    }

    List<double[]> rows(String name, int count) {
        List<double[]> rows = new ArrayList<>();
        for (Object row : list(name, Object.class)) rows.add(row(row, name, count));
        return rows;
    }

    private static double[] row(Object row, String name, int count) {
        List<?> items = as(row, List.class, name);
        if (items.size() != count) throw new IllegalArgumentException("`" + name + "` needs " + count + " numbers");
        return items.stream().mapToDouble(item -> as(item, Number.class, name).doubleValue()).toArray();
    }

    public Vec3 vector(String name) {
        double[] v = numbers(name, 3);
        return new Vec3(v[0], v[1], v[2]);
    }

    public Vec3 optionalVector(String name) {
        return get(name) == null ? null : vector(name);
    }

    public Quat rotation(String name) {
        double[] q = numbers(name, 4);
        return new Quat(q[0], q[1], q[2], q[3]);
    }
}
