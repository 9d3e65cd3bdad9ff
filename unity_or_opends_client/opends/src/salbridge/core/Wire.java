package salbridge.core;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessagePacker;
import org.msgpack.core.MessageUnpacker;

/** Headers to and from msgpack. */
final class Wire {
    private static final int DEEPEST = 32;

    private Wire() {}

    static byte[] pack(Fields fields) {
        try (MessageBufferPacker packer = MessagePack.newDefaultBufferPacker()) {
            write(packer, fields);
            return packer.toByteArray();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static void write(MessagePacker packer, Object value) throws IOException {
        if (value == null) packer.packNil();
        else if (value instanceof Boolean) packer.packBoolean((Boolean) value);
        else if (value instanceof Double || value instanceof Float) packer.packDouble(((Number) value).doubleValue());
        else if (value instanceof Number) packer.packLong(((Number) value).longValue());
        else if (value instanceof byte[]) packer.packBinaryHeader(((byte[]) value).length).addPayload((byte[]) value);
        else if (value instanceof Vec3) {
            Vec3 v = (Vec3) value;
            write(packer, Arrays.asList(v.x, v.y, v.z));
        } else if (value instanceof Quat) {
            Quat q = (Quat) value;
            write(packer, Arrays.asList(q.x, q.y, q.z, q.w));
        } else if (value instanceof Map) {
            packer.packMapHeader(((Map<?, ?>) value).size());
            for (Map.Entry<?, ?> field : ((Map<?, ?>) value).entrySet()) {
                write(packer.packString(field.getKey().toString()), field.getValue());
            }
        } else if (value instanceof Collection) {
            packer.packArrayHeader(((Collection<?>) value).size());
            for (Object item : (Collection<?>) value) write(packer, item);
        } else packer.packString(value.toString());
    }

    static Fields unpack(byte[] header) {
        try (MessageUnpacker unpacker = MessagePack.newDefaultUnpacker(header)) {
            if (!unpacker.getNextFormat().getValueType().isMapType()) throw new IOException("another type");
            return (Fields) read(unpacker, header.length, 0);
        } catch (IOException | MessagePackException error) {
            throw new IllegalArgumentException("the header is not a msgpack map", error);
        }
    }

    /** The library's unpackValue would allocate whatever size a broken header claims. */
    private static Object read(MessageUnpacker unpacker, int mostBytes, int depth) throws IOException {
        if (depth > DEEPEST) throw new IOException("nested too deeply");
        switch (unpacker.getNextFormat().getValueType()) {
            case BOOLEAN: return unpacker.unpackBoolean();
            case INTEGER: return unpacker.unpackBigInteger().longValue();
            case FLOAT: return unpacker.unpackDouble();
            case STRING: return unpacker.unpackString();
            case BINARY: return unpacker.readPayload(Math.min(unpacker.unpackBinaryHeader(), mostBytes));
            case ARRAY:
                List<Object> items = new ArrayList<>();
                for (int left = unpacker.unpackArrayHeader(); left > 0; left--) {
                    items.add(read(unpacker, mostBytes, depth + 1));
                }
                return items;
            case MAP:
                Fields fields = new Fields();
                for (int left = unpacker.unpackMapHeader(); left > 0; left--) {
                    String key = String.valueOf(read(unpacker, mostBytes, depth + 1));
                    fields.put(key, read(unpacker, mostBytes, depth + 1));
                }
                return fields;
            default:
                unpacker.skipValue();
                return null;
        }
    }
}
