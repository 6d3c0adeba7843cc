"""Java: Maven's and Gradle's modules and options, and JUnit's names made at run time."""

import pytest
from toolchains import GRADLE, JAVA, POM, SHOPS, equip, mended

NESTED = """\
package till;

import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TillTest {
    @Nested
    class Sums {
        @ParameterizedTest
        @CsvSource({"9, 45", "10, 45", "20, 90"})
        void fit(int count, int sum) {
            Assertions.assertEquals("open", System.getProperty("till"));
            Assertions.assertEquals(sum, shop.Cart.total(count));
        }
    }
}
"""


def module(name, more=""):
    parent = "<parent><groupId>sample</groupId><artifactId>parent</artifactId><version>1</version></parent>"
    return f"<project><modelVersion>4.0.0</modelVersion>{parent}<artifactId>{name}</artifactId>{more}</project>"


def test_nested_parameters_in_a_module_with_its_own_options_that_depends_on_a_sibling(project):
    needs = "<dependency><groupId>sample</groupId><artifactId>cart</artifactId><version>1</version></dependency>"
    members = "<packaging>pom</packaging><modules><module>cart</module><module>till</module></modules><properties>"
    files = {
        "pom.xml": POM.replace("<properties>", members),
        "cart/pom.xml": module("cart"),
        "cart/src/main/java/shop/Cart.java": JAVA,
        "till/pom.xml": module(
            "till", f"<properties><argLine>-Dtill=open</argLine></properties><dependencies>{needs}</dependencies>"
        ),
        "till/src/test/java/till/TillTest.java": NESTED,
    }
    answer = mended(equip(project, files), "till/src/test/java/till/TillTest.java:12")
    assert answer["targets"] == ["till/src/test/java/till/TillTest.java::TillTest::Sums::fit[2]"]


def test_the_same_under_gradle(project):
    files = {
        "settings.gradle": "include 'cart', 'till'",
        "build.gradle": GRADLE,
        "cart/src/main/java/shop/Cart.java": JAVA,
        "till/build.gradle": "dependencies { implementation project(':cart') }\ntest { systemProperty 'till', 'open' }",
        "till/src/test/java/till/TillTest.java": NESTED,
    }
    answer = mended(equip(project, files), "till/src/test/java/till/TillTest.java:12")
    assert answer["targets"] == ["till/src/test/java/till/TillTest.java::TillTest::Sums::fit[2]"]


def test_a_file_with_lambdas_in_its_fields_has_coverage(project):
    lambdas = "static java.util.function.IntConsumer shown = n -> System.out.println(n);\n    static Runnable idle = () -> {};\n    "
    shop = SHOPS["junit4"]
    files = {**shop.files, shop.source: JAVA.replace("public static", lambdas + "public static")}
    assert lambdas in files[shop.source]
    assert "run by 1 failing" in mended(equip(project, files))["suspects"][0]["reasons"][0]


def test_display_names_in_the_reports_of_a_newer_surefire(project):
    tests = NESTED.replace("class TillTest", '@DisplayName("The till") class TillTest')
    tests = tests.replace("@Nested", '@Nested @DisplayName("sums up")').replace('"open"', "null")
    files = {
        "pom.xml": POM.replace("3.5.2", "3.5.4"),
        "src/main/java/shop/Cart.java": JAVA,
        "src/test/java/till/TillTest.java": tests,
    }
    answer = mended(equip(project, files), "src/test/java/till/TillTest.java:12")
    assert answer["targets"] == ["src/test/java/till/TillTest.java::TillTest::Sums::fit[2]"]


@pytest.mark.parametrize(
    "build", [{"pom.xml": POM}, {"settings.gradle": "", "build.gradle": GRADLE}], ids=["maven", "gradle"]
)
def test_under_landlock_a_test_gets_a_temporary_folder(project, build):
    shop = SHOPS["junit5"]
    folder = "@org.junit.jupiter.api.io.TempDir java.nio.file.Path folder;"
    files = {
        **build,
        shop.source: JAVA,
        shop.tests: shop.files[shop.tests].replace("CartTest {", f"CartTest {{ {folder}"),
    }
    equip(project, files).env["REGREEN_SANDBOX"] = "landlock"
    assert mended(project)["targets"] == [shop.target]
