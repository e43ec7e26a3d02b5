"""Names that CDKTF programs use in annotations, for the classes that stand behind them here."""

from terraloom.core.element import AttributeGetters
from terraloom.core.protocols import ITerraformAddressable
from terraloom.core.resources import TerraformDataSource, TerraformEphemeralResource, TerraformResource
from terraloom.core.stack import Resource
from terraloom.expr.iterators import TerraformIterator
from terraloom.expr.refs import ListRef, MapRef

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
