package dev.perfquet.cli;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassFileVersion;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/// A build step that marks a jar's classes as Java 8's, with the stack maps which that needs.
///
/// picocli is compiled for Java 5. The class cache leaves such classes out, and loading and
/// verifying them would take about 20 ms of every command's start.
public final class JarUpgrade {
  private JarUpgrade() {}

  /// Takes a jar that is not on the class path, though a copy of it must be.
  public static void main(String[] args) throws IOException {
    ClassFile format = ClassFile.of(ClassFile.StackMapsOption.GENERATE_STACK_MAPS);
    ClassTransform upgrade =
        ClassTransform.dropping(ClassFileVersion.class::isInstance)
            .andThen(
                ClassTransform.endHandler(type -> type.withVersion(ClassFile.JAVA_8_VERSION, 0)))
            .andThen(ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL));
    try (FileSystem jar = FileSystems.newFileSystem(Path.of(args[0]));
        Stream<Path> files = Files.walk(jar.getPath("/picocli"))) {
      for (Path file : files.filter(each -> each.toString().endsWith(".class")).toList()) {
        Files.write(file, format.transformClass(format.parse(file), upgrade));
      }
    }
  }
}
