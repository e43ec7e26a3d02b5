"""Names that CDKTF programs use in annotations, for the classes that stand behind them here."""

from terraloom.elements.element import AttributeGetters
from terraloom.elements.resources import TerraformDataSource, TerraformEphemeralResource, TerraformResource
from terraloom.elements.stack import Resource
from terraloom.expr.iterators import TerraformIterator
from terraloom.expr.refs import ListRef, MapRef
from terraloom.tree.protocols import ITerraformAddressable

IInterpolatingParent = AttributeGetters
IResource = Resource
ITerraformDependable = ITerraformAddressable
ITerraformEphemeralResource = TerraformEphemeralResource
ITerraformIterator = TerraformIterator
ITerraformResource = TerraformResource | TerraformDataSource
AnyMap = BooleanMap = NumberMap = StringMap = MapRef
AnyMapMap = BooleanMapMap = NumberMapMap = StringMapMap = MapRef
AnyListMap = BooleanListMap = NumberListMap = StringListMap = MapRef
AnyListList = BooleanListList = NumberListList = StringListList = BooleanList = ListRef
AnyMapList = BooleanMapList = NumberMapList = StringMapList = MapList = ListRef
