import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** All that the static fields of some classes lead to, kept so that it can be put back in place. */
final class Snapshot
{
    private interface Undo
    {
        void run() throws IllegalAccessException;
    }

    private final List<Undo> undos = new ArrayList<>();
    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Deque<Object> unvisited = new ArrayDeque<>();

    Snapshot(List<Class<?>> classes) throws IllegalAccessException
    {
        for (Class<?> type : classes) {
            keepFields(type, null);
        }
        while (!unvisited.isEmpty()) {
            keep(unvisited.pop());
        }
    }

    void restore() throws IllegalAccessException
    {
        for (Undo undo : undos) {
            undo.run();
        }
    }

    private void reach(Object object)
    {
        if (object != null && seen.add(object)) {
            unvisited.push(object);
        }
    }

    /** Those of `owner`, or the static ones if it is null. */
    private void keepFields(Class<?> type, Object owner) throws IllegalAccessException
    {
        for (Field field : type.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers()) == (owner == null)) {
                field.setAccessible(true);
                Object value = field.get(owner);
                reach(value);
                if (!Modifier.isFinal(field.getModifiers())) {
                    undos.add(() -> field.set(owner, value));
                }
            }
        }
    }

    /** Java's own classes hide their fields, so those that can change are kept by their methods. */
    @SuppressWarnings("unchecked") private void keep(Object object) throws IllegalAccessException
    {
        if (object.getClass().isArray()) {
            keepArray(object);
            return;
        }
        for (Class<?> type = object.getClass(); !type.getModule().isNamed();
             type = type.getSuperclass()) {
            keepFields(type, object);
        }
        if (object instanceof Map) {
            keepMap((Map<Object, Object>)object);
        } else if (object instanceof Collection) {
            keepCollection((Collection<Object>)object);
        } else if (object instanceof AtomicInteger) {
            int value = ((AtomicInteger)object).get();
            undos.add(() -> ((AtomicInteger)object).set(value));
        } else if (object instanceof AtomicLong) {
            long value = ((AtomicLong)object).get();
            undos.add(() -> ((AtomicLong)object).set(value));
        } else if (object instanceof AtomicBoolean) {
            boolean value = ((AtomicBoolean)object).get();
            undos.add(() -> ((AtomicBoolean)object).set(value));
        }
    }

    private void keepArray(Object array)
    {
        int length = Array.getLength(array);
        Object copy = Array.newInstance(array.getClass().getComponentType(), length);
        System.arraycopy(array, 0, copy, 0, length);
        undos.add(() -> System.arraycopy(copy, 0, array, 0, length));
        if (array instanceof Object[]) {
            for (Object element : (Object[])array) {
                reach(element);
            }
        }
    }

    private void keepMap(Map<Object, Object> map)
    {
        Map<Object, Object> copy = new LinkedHashMap<>(map);
        copy.keySet().forEach(this::reach);
        copy.values().forEach(this::reach);
        undos.add(() -> {
            if (!map.equals(copy)) {
                map.clear();
                map.putAll(copy);
            }
        });
    }

    private void keepCollection(Collection<Object> collection)
    {
        List<Object> copy = new ArrayList<>(collection);
        copy.forEach(this::reach);
        undos.add(() -> {
            if (!new ArrayList<>(collection).equals(copy)) {
                collection.clear();
                collection.addAll(copy);
            }
        });
    }
}
